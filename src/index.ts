export { publish } from './lifecycle/publish.js';
export { retire } from './lifecycle/retire.js';
export { unpublish } from './lifecycle/unpublish.js';
export { showAgent } from './status/show.js';
export { listTasks } from './status/tasks.js';
export { validate } from './validate/validate.js';
export { prompt } from './conversation/prompt.js';
export { transcript } from './conversation/transcript.js';
export { wait } from './conversation/wait.js';

export type { PromptOptions, PromptResult } from './conversation/prompt.js';
export type { TranscriptEntry, TranscriptOptions, TranscriptResult } from './conversation/transcript.js';
export type { WaitForOptions, WaitResult } from './conversation/wait.js';
export type { PublishOptions, PublishResult } from './lifecycle/publish.js';
export type { RetireOptions, RetireResult } from './lifecycle/retire.js';
export type { UnpublishOptions } from './lifecycle/unpublish.js';
export type { UnpublishResult } from './lifecycle/unpublish-result.js';
export type { ShowOptions, ShowResult } from './status/show.js';
export type { ListTasksOptions, TasksResult } from './status/tasks.js';
export type { ValidateOptions, ValidateResult } from './validate/validate.js';

export type { Activity, ActivityState } from './backends/activity/activity.js';
export type { ErrorCode } from './base/errors.js';
export type { Failure } from './base/result.js';
export type { SpecIssue } from './catalog/issue.js';
export type { TaskRow } from './status/task-rows.js';
export type { TaskState } from './observe/proof.js';
