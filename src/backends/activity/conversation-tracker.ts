import fs from 'node:fs';
import type { Adapter, OpenConversation } from '../../adapters/adapter.js';
import {
  type Conversation,
  noteUnknownConversation,
  transcriptOf,
  writeConversation,
} from '../../adapters/conversations.js';
import { bestEffort } from '../../base/errors.js';
import { readEnvironment } from '../../process/invocation.js';
import { findMembers } from '../../process/members.js';
import { isAlive, type ProcessId } from '../../process/proc.js';
import { scanProcesses } from '../../process/table.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { ActivityTracker } from './tracker.js';

// The program notes a new conversation a moment after the key or the report that shows it.
const CHECK_AGAIN_AFTER_MS = [50, 250, 700, 2000];
const SCAN_BACKOFF_MS = 200;

/** Keeps note of which conversation a launch has open, by asking its process, so that no hook is needed. */
export class ConversationTracker {
  private conversation: Conversation | undefined;
  private saved = '';
  private owner: (ProcessId & { home: string }) | undefined;
  private nextScanAtMs = 0;
  private failedScans = 0;
  private readonly firstSeenAtMs = new Map<string, number>();
  private timers: NodeJS.Timeout[] = [];
  private hadUnplacedTurn = false;
  private isClosed = false;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly adapter: Adapter,
    private readonly tracker: ActivityTracker,
  ) {
    let lastState = tracker.reportedState;
    tracker.on('change', () => {
      const state = tracker.reportedState;
      if (state === lastState) return;
      lastState = state;
      // A quick turn may be reported by its end alone. A dialog before any prompt is no turn.
      this.check(state === 'blocked' ? tracker.hasBeenPrompted : state !== 'idle' && state !== 'unknown');
      this.checkSoon();
    });
  }

  checkSoon(): void {
    this.timers.forEach(clearTimeout);
    this.timers = this.isClosed ? [] : CHECK_AGAIN_AFTER_MS.map((ms) => setTimeout(() => this.check(), ms));
  }

  /** The conversation as it is now. If that cannot be found out or saved, the next check tries again. */
  check(isTurn = this.tracker.reportedState === 'working'): Conversation | undefined {
    // Until it is ready, it may show a new conversation in place of the one that it is about to resume.
    if (this.tracker.readyAtMs !== undefined && !this.isClosed) bestEffort(() => this.update(isTurn));
    return this.conversation;
  }

  /** Where the next line of the transcript will start. */
  place(): { id: string; offset: number } | undefined {
    const { id, transcript } = this.check() ?? {};
    let offset = 0;
    if (transcript) bestEffort(() => (offset = fs.statSync(transcript).size));
    return id === undefined ? undefined : { id, offset };
  }

  /** The program may have written its transcript since the last check. */
  close(): void {
    const { conversation } = this;
    if (conversation)
      bestEffort(() =>
        this.save({
          ...conversation,
          transcript: conversation.transcript ?? transcriptOf(conversation) ?? null,
        }),
      );
    this.isClosed = true;
    this.timers.forEach(clearTimeout);
  }

  private update(isTurn: boolean): void {
    const { claim, tag } = this.plan;
    const open = this.latestOpen();
    if (!open || !this.owner) {
      if (!isTurn || this.conversation || claim.adapter?.resumed) return;
      this.hadUnplacedTurn = true;
      return noteUnknownConversation(this.plan.site, { busId: claim.agent, task: claim.task }, tag);
    }
    const { id } = open;
    const { home } = this.owner;
    const resumed = claim.adapter?.resumed;
    // Only a person or a prompt may move it off the conversation that it was to resume.
    if (resumed && id !== resumed && this.tracker.isUntouched) return;

    const known = this.conversation?.id === id ? this.conversation : undefined;
    const transcript = open.transcript ?? known?.transcript ?? this.adapter.findTranscript(home, id) ?? null;
    const isPrompted = known?.isPrompted || id === resumed || isTurn || this.hadUnplacedTurn;
    this.hadUnplacedTurn = false;
    this.save({ adapter: this.adapter.name, id, home, cwd: claim.cwd, transcript, isPrompted, tag });
  }

  private save(conversation: Conversation): void {
    const { site, claim } = this.plan;
    this.conversation = conversation;
    if (JSON.stringify(conversation) === this.saved) return;
    writeConversation(site, { busId: claim.agent, task: claim.task }, conversation);
    this.saved = JSON.stringify(conversation);
  }

  private latestOpen(): OpenConversation | undefined {
    if (!this.owner || !isAlive(this.owner)) this.owner = this.findOwner();
    const open = this.owner ? this.adapter.conversationsOf(this.owner, this.owner.home) : [];
    for (const { id } of open) if (!this.firstSeenAtMs.has(id)) this.firstSeenAtMs.set(id, Date.now());
    const activeAtMs = (one: OpenConversation): number =>
      Math.max(one.activeAtMs, this.firstSeenAtMs.get(one.id) ?? 0);
    return open.toSorted((a, b) => activeAtMs(b) - activeAtMs(a) || b.activeAtMs - a.activeAtMs)[0];
  }

  /** The oldest process that has a conversation: a wrapper has none, and a tool call's own agent is younger. */
  private findOwner(): ConversationTracker['owner'] {
    if (performance.now() < this.nextScanAtMs) return undefined;
    for (const { pid, startTicks } of findMembers(scanProcesses(), this.plan.tag, [])) {
      const home = this.adapter.home(readEnvironment(pid) ?? new Map(Object.entries(this.plan.environment)));
      if (this.adapter.conversationsOf({ pid, startTicks }, home).length > 0)
        return { pid, startTicks, home };
    }
    // A release that keeps its conversations in another way must not cost a scan at every report.
    this.failedScans += 1;
    this.nextScanAtMs = performance.now() + Math.max(0, this.failedScans - 10) * SCAN_BACKOFF_MS;
    return undefined;
  }
}
