export { apply } from './fleet/apply/apply.js';
export { publish } from './lifecycle/publish.js';
export { retire } from './lifecycle/retire.js';
export { unpublish } from './lifecycle/unpublish.js';
export { showAgent } from './status/show.js';
export { listTasks } from './status/tasks.js';
export { validate } from './validate/validate.js';
export { prompt } from './conversation/prompt.js';
export { transcript } from './conversation/transcript.js';
export { wait } from './conversation/wait.js';
export { appendDecision, readContext, writeContext } from './messages/context.js';
export { addResource, listResources, readResource, removeResource } from './messages/links.js';
export { archiveMessage, listMessages, readMessage } from './messages/read.js';
export { replyToMessage, sendMessage } from './messages/send.js';
export { messageThread } from './messages/thread.js';

export type { PromptOptions, PromptResult } from './conversation/prompt.js';
export type { TranscriptEntry, TranscriptOptions, TranscriptResult } from './conversation/transcript.js';
export type { WaitForOptions, WaitResult } from './conversation/wait.js';
export type { ApplyOptions } from './fleet/apply/apply.js';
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
