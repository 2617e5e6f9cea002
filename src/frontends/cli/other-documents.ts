import type { Failure } from '../../base/result.js';
import type { Notification } from '../../supervisor/notify/notifier.js';
import type { Projects, Session, StreamMessage } from '../web/messages.js';

/** The documents that no operation answers with, by their `schema`. The build makes a JSON Schema of each. */
export interface OtherDocuments {
  /** Given to the command of `up --notify`. */
  'tenure.notification.v1': Notification;
  'tenure.version.v1': { schema: 'tenure.version.v1'; status: 'ok'; version: string };
  'tenure.help.v1': { schema: 'tenure.help.v1'; status: 'ok'; help: string };
  /** What `serve` answers by itself. */
  'tenure.http.v1': Session | Projects | Failure<'tenure.http.v1'>;
  /** One message of a stream of `serve`. */
  'tenure.http-stream.v1': StreamMessage;
  /** For a command line that names no command. */
  'tenure.usage.v1': Failure<'tenure.usage.v1'>;
}
