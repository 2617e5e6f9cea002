import type { top } from './frontends/table.js';
import type { RetireResult } from './operations/lifecycle/retire.js';
import * as table from './operations/table.js';

export * from './operations/table.js';
export { restart as restartMany } from './operations/table.js';
export { top } from './frontends/table.js';

/** The same function, typed so that only a call with `unpublish` can answer as `unpublish` does. */
export const retire = table.retire as ((
  options: RetireOptions & { unpublish?: false },
) => Promise<RetireResult>) &
  typeof table.retire;

type AnyCall = (options: never) => Promise<unknown>;
/** The options of any function of the library, as in `OptionsOf<typeof gc>`. */
export type OptionsOf<Call extends AnyCall> = NonNullable<Parameters<Call>[0]>;
export type ResultOf<Call extends AnyCall> = Awaited<ReturnType<Call>>;

export type AddResourceOptions = OptionsOf<typeof table.addResource>;
export type AnswerOptions = OptionsOf<typeof table.answer>;
export type AppendDecisionOptions = OptionsOf<typeof table.appendDecision>;
export type ApplyOptions = OptionsOf<typeof table.apply>;
export type DiffOptions = OptionsOf<typeof table.diff>;
export type InterruptOptions = OptionsOf<typeof table.interrupt>;
export type ListMessagesOptions = OptionsOf<typeof table.listMessages>;
export type ListQueueOptions = OptionsOf<typeof table.listQueue>;
export type ListTasksOptions = OptionsOf<typeof table.listTasks>;
export type MessageOptions = OptionsOf<typeof table.archiveMessage>;
export type MoveOptions = OptionsOf<typeof table.move>;
export type OwnerOptions = OptionsOf<typeof table.listResources>;
export type PeekOptions = OptionsOf<typeof table.peek>;
export type PromptOptions = OptionsOf<typeof table.prompt>;
export type PublishOptions = OptionsOf<typeof table.publish>;
export type ReadContextOptions = OptionsOf<typeof table.readContext>;
export type ReadMessageOptions = OptionsOf<typeof table.readMessage>;
export type RemoveFromQueueOptions = OptionsOf<typeof table.removeFromQueue>;
export type ReplyOptions = OptionsOf<typeof table.replyToMessage>;
export type ResourceOptions = OptionsOf<typeof table.readResource>;
export type MergeOptions = OptionsOf<typeof table.merge>;
export type RemoveOptions = OptionsOf<typeof table.remove>;
export type RestartOptions = OptionsOf<typeof table.restart>;
export type ResumeQueueOptions = OptionsOf<typeof table.resumeQueue>;
export type RetireOptions = OptionsOf<typeof table.retire>;
export type SendMessageOptions = OptionsOf<typeof table.sendMessage>;
export type ShowOptions = OptionsOf<typeof table.showAgent>;
export type SleepOptions = OptionsOf<typeof table.sleep>;
export type StartOptions = OptionsOf<typeof table.start>;
export type StopOptions = OptionsOf<typeof table.stop>;
export type ThreadOptions = OptionsOf<typeof table.messageThread>;
export type TranscriptOptions = OptionsOf<typeof table.transcript>;
export type UnpublishOptions = OptionsOf<typeof table.unpublish>;
export type UsageOptions = OptionsOf<typeof table.usage>;
export type ValidateOptions = OptionsOf<typeof table.validate>;
export type WaitForOptions = OptionsOf<typeof table.wait>;
export type WriteContextOptions = OptionsOf<typeof table.writeContext>;

export type AddResourceResult = ResultOf<typeof table.addResource>;
export type AgentsResult = ResultOf<typeof table.listAgents>;
export type AnswerResult = ResultOf<typeof table.answer>;
export type AppendDecisionResult = ResultOf<typeof table.appendDecision>;
export type ApplyResult = ResultOf<typeof table.apply>;
export type ArchiveMessageResult = ResultOf<typeof table.archiveMessage>;
export type AttachResult = ResultOf<typeof table.attach>;
export type DesiredStateResult = ResultOf<typeof table.setDesiredState>;
export type DiffResult = ResultOf<typeof table.diff>;
export type DoctorResult = ResultOf<typeof table.doctor>;
export type InterruptResult = ResultOf<typeof table.interrupt>;
export type ListMessagesResult = ResultOf<typeof table.listMessages>;
export type ListQueueResult = ResultOf<typeof table.listQueue>;
export type ListResourcesResult = ResultOf<typeof table.listResources>;
export type LogsResult = ResultOf<typeof table.logs>;
export type MoveResult = ResultOf<typeof table.move>;
export type PeekResult = ResultOf<typeof table.peek>;
export type PromptResult = ResultOf<typeof table.prompt>;
export type PublishResult = ResultOf<typeof table.publish>;
export type ReadContextResult = ResultOf<typeof table.readContext>;
export type ReadMessageResult = ResultOf<typeof table.readMessage>;
export type ReadResourceResult = ResultOf<typeof table.readResource>;
export type RemoveFromQueueResult = ResultOf<typeof table.removeFromQueue>;
export type RemoveResourceResult = ResultOf<typeof table.removeResource>;
export type ReplyResult = ResultOf<typeof table.replyToMessage>;
export type MergeResult = ResultOf<typeof table.merge>;
export type RemoveResult = ResultOf<typeof table.remove>;
export type RestartManyResult = ResultOf<typeof table.restart>;
export type RestartResult = ResultOf<typeof table.restart>;
export type { RetireResult };
export type ResumeQueueResult = ResultOf<typeof table.resumeQueue>;
export type SendMessageResult = ResultOf<typeof table.sendMessage>;
export type SendResult = ResultOf<typeof table.send>;
export type ShowResult = ResultOf<typeof table.showAgent>;
export type SleepResult = ResultOf<typeof table.sleep>;
export type StartResult = ResultOf<typeof table.start>;
export type StopResult = ResultOf<typeof table.stop>;
export type TasksResult = ResultOf<typeof table.listTasks>;
export type ThreadResult = ResultOf<typeof table.messageThread>;
export type TopResult = ResultOf<typeof top>;
export type TranscriptResult = ResultOf<typeof table.transcript>;
export type UnpublishResult = ResultOf<typeof table.unpublish>;
export type UsageResult = ResultOf<typeof table.usage>;
export type ValidateResult = ResultOf<typeof table.validate>;
export type WaitResult = ResultOf<typeof table.wait>;
export type WriteContextResult = ResultOf<typeof table.writeContext>;

export type { AgentRow } from './operations/status/agents.js';
export type { TranscriptEntry } from './operations/turns/transcript.js';
export type { ApplyRow } from './operations/apply/result.js';
export type { Link } from './operations/mail/links.js';
export type { QueuedPrompt } from './operations/turns/queue-ls.js';
export type { Activity, ActivityState, Dialog, DialogOption } from './runtime/activity/activity.js';
export type { LastTurn, QueueState } from './runtime/prompts/standing.js';
export type { Outcome as TurnOutcome } from './runtime/prompts/verdict.js';
export type { ErrorCode } from './base/errors.js';
export type { Failure } from './base/result.js';
export type { SpecIssue } from './catalog/issue.js';
export type { Message, MessageHeader } from './catalog/mail/mailbox.js';
export type { TaskRow } from './operations/status/task-rows.js';
export type { TaskState } from './runtime/observe/proof.js';
