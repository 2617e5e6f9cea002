export { transcript } from './operations/turns/transcript.js';
export {
  apply,
  archiveMessage,
  listMessages,
  messageThread,
  prompt,
  publish,
  readMessage,
  replyToMessage,
  retire,
  sendMessage,
  showAgent,
  unpublish,
  wait,
} from './frontends/library/anywhere.js';
export {
  attach,
  doctor,
  listAgents,
  logs,
  move,
  peek,
  restart,
  restartMany,
  resume,
  send,
  suspend,
  top,
} from './frontends/library/operate.js';
export { appendDecision, readContext, writeContext } from './operations/mail/context.js';
export { addResource, listResources, readResource, removeResource } from './operations/mail/links.js';
export { listTasks } from './operations/status/tasks.js';
export { validate } from './operations/validate/validate.js';

export type { MoveOptions, MoveResult } from './cluster/commands/move.js';
export type { TopResult } from './frontends/top/top.js';
export type { DoctorResult } from './operations/doctor/doctor.js';
export type { RestartManyResult } from './operations/restart/result.js';
export type { DesiredStateResult } from './operations/lifecycle/desired-state.js';
export type { RestartOptions, RestartResult } from './operations/restart/restart.js';
export type { LogsResult } from './operations/logs/logs.js';
export type { AgentRow, AgentsResult } from './operations/status/agents.js';
export type { AttachResult } from './operations/terminal/attach.js';
export type { PeekOptions, PeekResult } from './operations/terminal/peek.js';
export type { SendResult } from './operations/terminal/send.js';
export type { PromptOptions, PromptResult } from './operations/turns/prompt.js';
export type { TranscriptEntry, TranscriptOptions, TranscriptResult } from './operations/turns/transcript.js';
export type { WaitForOptions, WaitResult } from './operations/turns/wait.js';
export type { ApplyOptions } from './operations/apply/order.js';
export type { ApplyResult, ApplyRow } from './operations/apply/result.js';
export type { PublishOptions, PublishResult } from './operations/lifecycle/publish.js';
export type { RetireOptions, RetireResult } from './operations/lifecycle/retire.js';
export type { UnpublishOptions } from './operations/lifecycle/unpublish.js';
export type { UnpublishResult } from './operations/lifecycle/unpublish-result.js';
export type {
  AppendDecisionOptions,
  AppendDecisionResult,
  ReadContextOptions,
  ReadContextResult,
  WriteContextOptions,
  WriteContextResult,
} from './operations/mail/context.js';
export type {
  AddResourceOptions,
  AddResourceResult,
  Link,
  ListResourcesResult,
  ReadResourceResult,
  RemoveResourceResult,
  ResourceOptions,
} from './operations/mail/links.js';
export type {
  ArchiveMessageResult,
  ListMessagesOptions,
  ListMessagesResult,
  MessageOptions,
  ReadMessageOptions,
  ReadMessageResult,
} from './operations/mail/read.js';
export type {
  ReplyOptions,
  ReplyResult,
  SendMessageOptions,
  SendMessageResult,
} from './operations/mail/send.js';
export type { ThreadOptions, ThreadResult } from './operations/mail/thread.js';
export type { ShowOptions, ShowResult } from './operations/status/show.js';
export type { ListTasksOptions, TasksResult } from './operations/status/tasks.js';
export type { ValidateOptions, ValidateResult } from './operations/validate/validate.js';

export type { Activity, ActivityState } from './runtime/activity/activity.js';
export type { ErrorCode } from './base/errors.js';
export type { Failure } from './base/result.js';
export type { SpecIssue } from './catalog/issue.js';
export type { OwnerOptions } from './supervisor/mail/addresses.js';
export type { Message, MessageHeader } from './catalog/mail/mailbox.js';
export type { TaskRow } from './operations/status/task-rows.js';
export type { TaskState } from './runtime/observe/proof.js';
