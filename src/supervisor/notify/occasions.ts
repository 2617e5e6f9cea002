import type { JournalEvent } from '../../catalog/journal.js';

/** Later releases may add some. */
export type Occasion = 'blocked' | 'done' | 'failed' | 'parked';

/** What the journal has said of one launch so far. */
interface LaunchStory {
  stopReason?: unknown;
  activity?: JournalEvent['details'];
  /** The state that it was in before it was blocked. */
  beforeBlocked?: unknown;
}

/** Picks from the journal what a person wants to hear of. It must be given every event, in order. */
export class Occasions {
  private readonly stories = new Map<string | null, LaunchStory>();

  /** Ask for an exit's answer a little later: a stop writes its line just after it has sent the signal. */
  take({ type, runtimeId, details }: JournalEvent): () => Occasion | undefined {
    const story = (type !== 'launch' && this.stories.get(runtimeId)) || {};
    this.stories.set(runtimeId, story);
    if (type === 'signal') story.stopReason ??= details.reason;
    if (type === 'exit') return () => (hasFailed(story, details) ? 'failed' : undefined);
    let occasion: Occasion | undefined;
    if (type === 'activity') occasion = takeActivity(story, details);
    if (type === 'park') occasion = 'parked';
    return () => occasion;
  }
}

function hasFailed(
  { stopReason }: LaunchStory,
  { exitCode, error, cause }: JournalEvent['details'],
): boolean {
  // A spawn that fails has no launch event, so the story is still that of the launch before.
  if (typeof error === 'string' || cause !== undefined) return true;
  return stopReason !== 'ordered' && exitCode !== 0;
}

function takeActivity(story: LaunchStory, now: JournalEvent['details']): Occasion | undefined {
  const before = story.activity;
  story.activity = now;
  const wasBlocked = before?.state === 'blocked';
  if (now.state === 'blocked') {
    if (!wasBlocked) story.beforeBlocked = before?.state;
    // The words of a question often come a moment after the state.
    return wasBlocked && before.kind === now.kind && before.message === null ? undefined : 'blocked';
  }
  // A menu that was opened and closed again is no turn.
  if (wasBlocked && story.beforeBlocked === now.state) return undefined;
  return now.state === 'done' ? 'done' : now.state === 'error' ? 'failed' : undefined;
}
