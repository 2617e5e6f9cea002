import type { Failure } from '../../base/result.js';
import type { MoveResult } from '../../cluster/commands/move.js';
import type { PromptResult } from '../../operations/turns/prompt.js';
import type { TranscriptResult } from '../../operations/turns/transcript.js';
import type { WaitResult } from '../../operations/turns/wait.js';
import type { TopResult } from '../top/top.js';
import type { DoctorResult } from '../../operations/doctor/doctor.js';
import type { ApplyResult } from '../../operations/apply/result.js';
import type { RestartManyResult } from '../../operations/restart/result.js';
import type { DesiredStateResult } from '../../operations/lifecycle/desired-state.js';
import type { DetachResult } from '../../operations/lifecycle/detach.js';
import type { DigestResult } from '../../operations/lifecycle/digest.js';
import type { DownResult } from '../../operations/lifecycle/down.js';
import type { InitResult } from '../../operations/lifecycle/init.js';
import type { PublishResult } from '../../operations/lifecycle/publish.js';
import type { RestartResult } from '../../operations/restart/restart.js';
import type { RetireResult } from '../../operations/lifecycle/retire.js';
import type { UnpublishResult } from '../../operations/lifecycle/unpublish-result.js';
import type { EventsResult } from '../../operations/logs/events.js';
import type { LogsResult } from '../../operations/logs/logs.js';
import type { McpResult } from '../mcp/serve.js';
import type {
  AppendDecisionResult,
  ReadContextResult,
  WriteContextResult,
} from '../../operations/mail/context.js';
import type {
  AddResourceResult,
  ListResourcesResult,
  ReadResourceResult,
  RemoveResourceResult,
} from '../../operations/mail/links.js';
import type {
  ArchiveMessageResult,
  ListMessagesResult,
  ReadMessageResult,
} from '../../operations/mail/read.js';
import type { ReplyResult, SendMessageResult } from '../../operations/mail/send.js';
import type { ThreadResult } from '../../operations/mail/thread.js';
import type { Notification } from '../../supervisor/notify/notifier.js';
import type { PluginInstallResult } from '../../supervisor/plugins/install.js';
import type { PluginListResult } from '../../operations/plugins/list.js';
import type { PluginRemoveResult } from '../../operations/plugins/uninstall.js';
import type { PluginUseResult } from '../../supervisor/plugins/use.js';
import type { PluginVerifyResult } from '../../operations/plugins/verify.js';
import type { GcApplyResult } from '../../operations/gc/apply.js';
import type { GcResult } from '../../operations/gc/audit.js';
import type { ServiceResult } from '../../operations/service/service.js';
import type { AgentsResult } from '../../operations/status/agents.js';
import type { StatusResult } from '../../operations/status/presence.js';
import type { ShowResult } from '../../operations/status/show.js';
import type { TasksResult } from '../../operations/status/tasks.js';
import type { UpResult } from '../../supervisor/up.js';
import type { AttachResult } from '../../operations/terminal/attach.js';
import type { PeekResult } from '../../operations/terminal/peek.js';
import type { SendResult } from '../../operations/terminal/send.js';
import type { ValidateResult } from '../../operations/validate/validate.js';
import type { CompletionsResult } from './commands/completions.js';

/** Every document that `--json` prints, by its `schema`. The build makes a JSON Schema of each. */
export interface Results {
  'tenure.init.v1': InitResult;
  'tenure.up.v1': UpResult;
  /** Not printed, but given to the command of `up --notify`. */
  'tenure.notification.v1': Notification;
  'tenure.down.v1': DownResult;
  'tenure.ls.v1': AgentsResult;
  'tenure.top.v1': TopResult;
  'tenure.tasks.v1': TasksResult;
  'tenure.logs.v1': LogsResult;
  'tenure.events.v1': EventsResult;
  'tenure.doctor.v1': DoctorResult;
  'tenure.validate.v1': ValidateResult;
  'tenure.prompt.v1': PromptResult;
  'tenure.wait.v1': WaitResult;
  'tenure.transcript.v1': TranscriptResult;
  'tenure.attach.v1': AttachResult;
  'tenure.peek.v1': PeekResult;
  'tenure.send.v1': SendResult;
  'tenure.restart.v1': RestartResult | RestartManyResult;
  'tenure.apply.v1': ApplyResult;
  'tenure.status.v1': StatusResult;
  'tenure.detach.v1': DetachResult;
  'tenure.agent-show.v1': ShowResult;
  'tenure.agent-digest.v1': DigestResult;
  'tenure.agent-publish.v1': PublishResult;
  'tenure.agent-suspend.v1': DesiredStateResult;
  'tenure.agent-resume.v1': DesiredStateResult;
  'tenure.agent-desired-state.v1': DesiredStateResult;
  'tenure.agent-move.v1': MoveResult;
  'tenure.agent-retire.v1': RetireResult;
  'tenure.agent-unpublish.v1': UnpublishResult;
  'tenure.message-send.v1': SendMessageResult;
  'tenure.message-reply.v1': ReplyResult;
  'tenure.message-ls.v1': ListMessagesResult;
  'tenure.message-read.v1': ReadMessageResult;
  'tenure.message-archive.v1': ArchiveMessageResult;
  'tenure.message-thread.v1': ThreadResult;
  'tenure.context-read.v1': ReadContextResult;
  'tenure.context-write.v1': WriteContextResult;
  'tenure.context-append.v1': AppendDecisionResult;
  'tenure.resource-add.v1': AddResourceResult;
  'tenure.resource-ls.v1': ListResourcesResult;
  'tenure.resource-read.v1': ReadResourceResult;
  'tenure.resource-remove.v1': RemoveResourceResult;
  'tenure.mcp.v1': McpResult;
  'tenure.plugin-install.v1': PluginInstallResult;
  'tenure.plugin-ls.v1': PluginListResult;
  'tenure.plugin-rm.v1': PluginRemoveResult;
  'tenure.plugin-use.v1': PluginUseResult;
  'tenure.plugin-verify.v1': PluginVerifyResult;
  'tenure.gc.v1': GcResult;
  'tenure.gc-apply.v1': GcApplyResult;
  'tenure.service-install.v1': ServiceResult;
  'tenure.service-uninstall.v1': ServiceResult;
  'tenure.service-print.v1': ServiceResult;
  'tenure.completions.v1': CompletionsResult;
  'tenure.version.v1': { schema: 'tenure.version.v1'; status: 'ok'; version: string };
  'tenure.help.v1': { schema: 'tenure.help.v1'; status: 'ok'; help: string };
  /** For a command line that names no command. */
  'tenure.usage.v1': Failure<'tenure.usage.v1'>;
}
