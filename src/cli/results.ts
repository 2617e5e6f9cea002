import type { Failure } from '../base/result.js';
import type { MoveResult } from '../cluster/commands/move.js';
import type { PromptResult } from '../conversation/prompt.js';
import type { TranscriptResult } from '../conversation/transcript.js';
import type { WaitResult } from '../conversation/wait.js';
import type { TopResult } from '../dashboard/top.js';
import type { DoctorResult } from '../doctor/doctor.js';
import type { ApplyResult } from '../fleet/apply/result.js';
import type { RestartManyResult } from '../fleet/restart/result.js';
import type { DesiredStateResult } from '../lifecycle/desired-state.js';
import type { DetachResult } from '../lifecycle/detach.js';
import type { DigestResult } from '../lifecycle/digest.js';
import type { DownResult } from '../lifecycle/down.js';
import type { InitResult } from '../lifecycle/init.js';
import type { PublishResult } from '../lifecycle/publish.js';
import type { RestartResult } from '../lifecycle/restart.js';
import type { RetireResult } from '../lifecycle/retire.js';
import type { UnpublishResult } from '../lifecycle/unpublish-result.js';
import type { EventsResult } from '../logs/events.js';
import type { LogsResult } from '../logs/logs.js';
import type { McpResult } from '../mcp/serve.js';
import type { AppendDecisionResult, ReadContextResult, WriteContextResult } from '../messages/context.js';
import type {
  AddResourceResult,
  ListResourcesResult,
  ReadResourceResult,
  RemoveResourceResult,
} from '../messages/links.js';
import type { ArchiveMessageResult, ListMessagesResult, ReadMessageResult } from '../messages/read.js';
import type { ReplyResult, SendMessageResult } from '../messages/send.js';
import type { ThreadResult } from '../messages/thread.js';
import type { Notification } from '../notify/notifier.js';
import type { PluginInstallResult } from '../plugins/install.js';
import type { PluginListResult } from '../plugins/list.js';
import type { PluginRemoveResult } from '../plugins/uninstall.js';
import type { PluginUseResult } from '../plugins/use.js';
import type { PluginVerifyResult } from '../plugins/verify.js';
import type { GcApplyResult } from '../reclaim/apply.js';
import type { GcResult } from '../reclaim/audit.js';
import type { ServiceResult } from '../service/service.js';
import type { AgentsResult } from '../status/agents.js';
import type { StatusResult } from '../status/presence.js';
import type { ShowResult } from '../status/show.js';
import type { TasksResult } from '../status/tasks.js';
import type { UpResult } from '../supervisor/up.js';
import type { AttachResult } from '../terminal/attach.js';
import type { PeekResult } from '../terminal/peek.js';
import type { SendResult } from '../terminal/send.js';
import type { ValidateResult } from '../validate/validate.js';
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
