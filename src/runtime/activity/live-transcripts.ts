import type { Adapter } from '../../adapters/adapter.js';
import type { ToolCall } from '../../adapters/transcript-item.js';
import { problemOf, Transcripts } from '../prompts/transcripts.js';
import type { ConversationTracker } from './conversation-tracker.js';

/** The transcripts of whichever conversations a running program has open. */
export class LiveTranscripts extends Transcripts {
  private conversationProblem: string | null = null;
  private askedAtMs = -Infinity;

  constructor(
    adapter: Adapter,
    sinceMs: number,
    private readonly conversations: ConversationTracker | undefined,
  ) {
    super(adapter, sinceMs);
  }

  get openPaths(): string[] {
    return this.conversations?.openTranscripts() ?? [];
  }

  /** Which conversation is open costs more to find out, so that is asked only `everyMs`, if at all. */
  readOpen(everyMs: number | undefined, mostBytes?: number): void {
    const { conversations } = this;
    if (!conversations) return;
    this.isBehind = false;
    if (everyMs !== undefined && performance.now() - this.askedAtMs >= everyMs) {
      this.askedAtMs = performance.now();
      this.conversationProblem = conversations.check()
        ? null
        : 'tenure cannot tell which conversation it has open';
    }
    const problem = problemOf(() => this.read(this.openPaths, undefined, mostBytes));
    this.problem ??= problem ?? (this.paths.length === 0 ? this.conversationProblem : null);
  }

  /** Without these, a dialog's request is what its screen shows, and says so if that is not all. */
  undecidedCalls(hasWorkingParts: boolean): ToolCall[] {
    const calls = this.logs.flatMap(({ undecided }) => [...undecided.values()]);
    const ids = this.logs.flatMap(({ subagents }) => [...subagents.keys()]);
    for (const path of hasWorkingParts || ids.length > 0 ? this.paths : [])
      problemOf(() => calls.push(...(this.adapter.callsOfHelpers?.(path, this.sinceMs, ids) ?? [])));
    return calls;
  }
}
