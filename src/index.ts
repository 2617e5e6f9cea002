export { transcript } from './conversation/transcript.js';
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
} from './library/anywhere.js';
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
} from './library/operate.js';
export { appendDecision, readContext, writeContext } from './messages/context.js';
export { addResource, listResources, readResource, removeResource } from './messages/links.js';
export { listTasks } from './status/tasks.js';
export { validate } from './validate/validate.js';

export type { MoveOptions, MoveResult } from './cluster/commands/move.js';
export type { TopResult } from './dashboard/top.js';
export type { DoctorResult } from './doctor/doctor.js';
export type { RestartManyResult } from './fleet/restart/result.js';
export type { DesiredStateResult } from './lifecycle/desired-state.js';
export type { RestartOptions, RestartResult } from './lifecycle/restart.js';
export type { LogsResult } from './logs/logs.js';
export type { AgentRow, AgentsResult } from './status/agents.js';
export type { AttachResult } from './terminal/attach.js';
export type { PeekOptions, PeekResult } from './terminal/peek.js';
export type { SendResult } from './terminal/send.js';
export type { PromptOptions, PromptResult } from './conversation/prompt.js';
export type { TranscriptEntry, TranscriptOptions, TranscriptResult } from './conversation/transcript.js';
export type { WaitForOptions, WaitResult } from './conversation/wait.js';
export type { ApplyOptions } from './fleet/apply/order.js';
export type { ApplyResult, ApplyRow } from './fleet/apply/result.js';
export type { PublishOptions, PublishResult } from './lifecycle/publish.js';
export type { RetireOptions, RetireResult } from './lifecycle/retire.js';
export type { UnpublishOptions } from './lifecycle/unpublish.js';
export type { UnpublishResult } from './lifecycle/unpublish-result.js';
export type {
  AppendDecisionOptions,
  AppendDecisionResult,
  ReadContextOptions,
  ReadContextResult,
  WriteContextOptions,
  WriteContextResult,
} from './messages/context.js';
export type {
  AddResourceOptions,
  AddResourceResult,
  Link,
  ListResourcesResult,
  ReadResourceResult,
  RemoveResourceResult,
  ResourceOptions,
} from './messages/links.js';
export type {
  ArchiveMessageResult,
  ListMessagesOptions,
  ListMessagesResult,
  MessageOptions,
  ReadMessageOptions,
  ReadMessageResult,
} from './messages/read.js';
export type { ReplyOptions, ReplyResult, SendMessageOptions, SendMessageResult } from './messages/send.js';
export type { ThreadOptions, ThreadResult } from './messages/thread.js';
export type { ShowOptions, ShowResult } from './status/show.js';
export type { ListTasksOptions, TasksResult } from './status/tasks.js';
export type { ValidateOptions, ValidateResult } from './validate/validate.js';

export type { Activity, ActivityState } from './backends/activity/activity.js';
export type { ErrorCode } from './base/errors.js';
export type { Failure } from './base/result.js';
export type { SpecIssue } from './catalog/issue.js';
export type { OwnerOptions } from './messages/addresses.js';
export type { Message, MessageHeader } from './messages/mailbox.js';
export type { TaskRow } from './status/task-rows.js';
export type { TaskState } from './observe/proof.js';
