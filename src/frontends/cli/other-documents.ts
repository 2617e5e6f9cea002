import type { Failure } from '../../base/result.js';
import type { Notification } from '../../supervisor/notify/notifier.js';

/** The documents that no operation answers with, by their `schema`. The build makes a JSON Schema of each. */
export interface OtherDocuments {
  /** Given to the command of `up --notify`. */
  'tenure.notification.v1': Notification;
  'tenure.version.v1': { schema: 'tenure.version.v1'; status: 'ok'; version: string };
  'tenure.help.v1': { schema: 'tenure.help.v1'; status: 'ok'; help: string };
  /** For a command line that names no command. */
  'tenure.usage.v1': Failure<'tenure.usage.v1'>;
}
