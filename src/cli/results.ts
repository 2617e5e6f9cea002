import type { Failure } from '../base/result.js';
import type { AgentsResult } from '../inspect/agents.js';
import type { DigestResult } from '../inspect/digest.js';
import type { DoctorResult } from '../inspect/doctor.js';
import type { ShowResult } from '../inspect/show.js';
import type { TasksResult } from '../inspect/tasks.js';
import type { ValidateResult } from '../inspect/validate.js';
import type { DesiredStateResult } from '../lifecycle/desired-state.js';
import type { DetachResult } from '../lifecycle/detach.js';
import type { DownResult } from '../lifecycle/down.js';
import type { InitResult } from '../lifecycle/init.js';
import type { PublishResult } from '../lifecycle/publish.js';
import type { RestartResult } from '../lifecycle/restart.js';
import type { RetireResult } from '../lifecycle/retire.js';
import type { UnpublishResult } from '../lifecycle/unpublish.js';
import type { AttachResult } from '../operate/attach.js';
import type { EventsResult } from '../operate/events.js';
import type { LogsResult } from '../operate/logs.js';
import type { PeekResult } from '../operate/peek.js';
import type { SendResult } from '../operate/send.js';
import type { ServiceResult } from '../operate/service.js';
import type { StatusResult } from '../operate/status.js';
import type { UpResult } from '../reconcile/up.js';
import type { CompletionsResult } from './commands/completions.js';

/** Every document that `--json` prints, by its `schema`. The build makes a JSON Schema of each. */
export interface Results {
  'tenure.init.v1': InitResult;
  'tenure.up.v1': UpResult;
  'tenure.down.v1': DownResult;
  'tenure.ls.v1': AgentsResult;
  'tenure.tasks.v1': TasksResult;
  'tenure.logs.v1': LogsResult;
  'tenure.events.v1': EventsResult;
  'tenure.doctor.v1': DoctorResult;
  'tenure.validate.v1': ValidateResult;
  'tenure.attach.v1': AttachResult;
  'tenure.peek.v1': PeekResult;
  'tenure.send.v1': SendResult;
  'tenure.restart.v1': RestartResult;
  'tenure.status.v1': StatusResult;
  'tenure.detach.v1': DetachResult;
  'tenure.agent-show.v1': ShowResult;
  'tenure.agent-digest.v1': DigestResult;
  'tenure.agent-publish.v1': PublishResult;
  'tenure.agent-suspend.v1': DesiredStateResult;
  'tenure.agent-resume.v1': DesiredStateResult;
  'tenure.agent-desired-state.v1': DesiredStateResult;
  'tenure.agent-retire.v1': RetireResult;
  'tenure.agent-unpublish.v1': UnpublishResult;
  'tenure.service-install.v1': ServiceResult;
  'tenure.service-uninstall.v1': ServiceResult;
  'tenure.service-print.v1': ServiceResult;
  'tenure.completions.v1': CompletionsResult;
  'tenure.version.v1': { schema: 'tenure.version.v1'; status: 'ok'; version: string };
  'tenure.help.v1': { schema: 'tenure.help.v1'; status: 'ok'; help: string };
  /** For a command line that names no command. */
  'tenure.usage.v1': Failure<'tenure.usage.v1'>;
}
