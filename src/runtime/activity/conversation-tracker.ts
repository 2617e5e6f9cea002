import fs from 'node:fs';
import type { Adapter, OpenConversation } from '../../adapters/adapter.js';
import type { Conversation } from '../../adapters/conversation.js';
import {
  conversationIfReadable,
  noteUnknownConversation,
  type TaskName,
  transcriptOf,
  writeConversation,
} from '../../adapters/conversations.js';
import { keepTranscript } from '../../adapters/kept-transcript.js';
import { digestOf, type Terms } from '../../adapters/terms.js';
import { promptsIn } from '../../adapters/transcript-reader.js';
import { bestEffort, readOr } from '../../base/errors.js';
import { readEnvironment } from '../../platform/invocation.js';
import { findMembers } from '../../platform/members.js';
import { isAlive, type ProcessId } from '../../platform/proc.js';
import { scanProcesses } from '../../platform/table.js';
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
  private open: OpenConversation[] = [];
  private nextScanAtMs = 0;
  private failedScans = 0;
  private readonly firstSeenAtMs = new Map<string, number>();
  /** So that what is known of a conversation outlasts a look at another. */
  private readonly seen = new Map<string, Conversation>();
  private readonly sideChats = new Set<string>();
  private timers: NodeJS.Timeout[] = [];
  private hadUnplacedTurn = false;
  private hadTurn = false;
  /** The first prompt that this launch's conversation has been seen to have, as a digest. */
  private givenPrompt: string | undefined;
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

  get ownerPid(): number | undefined {
    return this.owner?.pid;
  }

  get transcriptsSeen(): string[] {
    const paths = [...this.seen.values()].flatMap(({ transcript }) => transcript ?? []);
    return paths.filter((path) => fs.statSync(path, { throwIfNoEntry: false }));
  }

  /** As of the last check. */
  get hasSideChat(): boolean {
    return this.open.some(({ id }) => this.sideChats.has(id));
  }

  checkSoon(): void {
    this.timers.forEach(clearTimeout);
    this.timers = this.isClosed ? [] : CHECK_AGAIN_AFTER_MS.map((ms) => setTimeout(() => this.check(), ms));
  }

  /** The conversation as it is now. If that cannot be found out or saved, the next check tries again. */
  check(isTurn = this.tracker.reportedState === 'working'): Conversation | undefined {
    this.plan.usage?.lookAgain();
    // Until it is ready, it may show a new conversation in place of the one that it is about to resume.
    if (this.tracker.readyAtMs !== undefined && !this.isClosed) bestEffort(() => this.update(isTurn));
    return this.conversation;
  }

  /** The files in which a prompt typed now could land, as of the last check: the conversation's, then any side chat's. */
  openTranscripts(): string[] {
    const paths = [this.conversation, ...this.open].flatMap((one) => one?.transcript ?? []);
    return [...new Set(paths)].filter((path) => fs.statSync(path, { throwIfNoEntry: false }));
  }

  /** The transcripts of its subagents. */
  helperTranscripts(): string[] {
    return this.owner ? this.adapter.helperTranscripts(this.owner, this.openTranscripts()) : [];
  }

  /** The program may have written its transcript since the last check. */
  close(): void {
    const { conversation } = this;
    this.isClosed = true;
    if (conversation)
      bestEffort(() =>
        this.save({
          ...conversation,
          transcript: conversation.transcript ?? transcriptOf(conversation) ?? null,
        }),
      );
    this.timers.forEach(clearTimeout);
  }

  private update(isTurn: boolean): void {
    const { claim, tag } = this.plan;
    this.hadTurn ||= isTurn;
    const open = this.latestOpen();
    if (!open || !this.owner) {
      if (!isTurn || this.conversation || claim.adapter?.resumed) return;
      this.hadUnplacedTurn = true;
      return noteUnknownConversation(this.plan.site, this.name, tag);
    }
    const { id, folder } = open;
    const { home } = this.owner;
    const resumed = claim.adapter?.resumed;
    const known = this.seen.get(id);
    // A program may move its transcript when it goes to another folder.
    const transcript =
      open.transcript ??
      (known?.transcript
        ? (transcriptOf(known) ?? known.transcript)
        : this.adapter.findTranscript(home, id)) ??
      null;
    // Its transcript may yet show that it is a side chat or a subagent's.
    if (!known && !transcript && this.conversation) this.checkSoon();
    const formerIds = known ? known.formerIds : this.formerIdsOf(id, transcript);
    const isResumed = id === resumed || (!!resumed && formerIds?.[0] === resumed);
    // Only a person or a prompt may move it off the conversation that it was to resume.
    if (resumed && !isResumed && this.tracker.isUntouched) return;

    // A prompt that has not reached the transcript leaves nothing to resume.
    const isEarly = !transcript && !this.adapter.lacks.transcript && this.tracker.reportedState === 'working';
    const isPrompted = known?.isPrompted || isResumed || ((isTurn || this.hadUnplacedTurn) && !isEarly);
    this.hadUnplacedTurn = false;
    const { name: adapter } = this.adapter;
    this.save({ adapter, id, home, cwd: claim.cwd, folder, transcript, isPrompted, tag, formerIds });
  }

  private get name(): TaskName {
    return { busId: this.plan.claim.agent, task: this.plan.claim.task };
  }

  private formerIdsOf(id: string, transcript: string | null): string[] | undefined {
    const { resumed, terms } = this.plan.claim.adapter ?? {};
    if (!resumed) return undefined;
    const isFork =
      terms?.isFork &&
      transcript !== null &&
      (this.adapter.baseOf?.(transcript) ?? this.adapter.isCopy?.(transcript));
    const last = id === resumed || isFork ? conversationIfReadable(this.plan.site, this.name) : undefined;
    if (last?.id === id) return last.formerIds;
    return isFork && last?.id === resumed ? [resumed, ...(last.formerIds ?? [])] : undefined;
  }

  private termsOf({ id, transcript }: Conversation): Terms | undefined {
    const { resumed, terms } = this.plan.claim.adapter ?? {};
    if (!terms) return undefined;
    const { salt, settings, changed, givenPrompt, duePrompt } = terms;
    // Without one that is due, the first thing said may still have come from a wrapper's arguments.
    const isAwaited = resumed
      ? duePrompt !== null && this.hadTurn
      : duePrompt !== null || givenPrompt === null;
    if (isAwaited && transcript !== null && this.givenPrompt === undefined) {
      const [first] = promptsIn(this.adapter, transcript);
      if (first !== undefined) this.givenPrompt = duePrompt ?? digestOf(terms, first);
    }
    return {
      salt,
      settings,
      changed: !resumed || id === resumed ? changed : [],
      givenPrompt: this.givenPrompt ?? givenPrompt,
    };
  }

  private save(found: Conversation): void {
    const { site } = this.plan;
    // If the transcript cannot be read, the rest is still worth saving.
    const terms = readOr(() => this.termsOf(found), this.conversation?.terms);
    const conversation = { ...found, terms, isMetered: true };
    this.conversation = conversation;
    this.seen.set(conversation.id, conversation);
    if (JSON.stringify(conversation) !== this.saved) writeConversation(site, this.name, conversation);
    this.saved = JSON.stringify(conversation);
    // A copy would be out of date at once in a turn.
    const isBusy = this.tracker.reportedState === 'working' && !this.isClosed;
    if (conversation.transcript !== null && !isBusy) keepTranscript(site, this.name, conversation);
  }

  private latestOpen(): OpenConversation | undefined {
    if (!this.owner || !isAlive(this.owner)) this.owner = this.findOwner();
    const open = this.owner ? this.adapter.conversationsOf(this.owner, this.owner.home) : [];
    this.open = open;
    for (const { id } of open) if (!this.firstSeenAtMs.has(id)) this.firstSeenAtMs.set(id, Date.now());
    // While one is being closed, nothing says any longer what it is. One that was resumed by itself has no main one.
    for (const { id, isSideChat } of open)
      if (isSideChat && this.firstSeenAtMs.size > 1) this.sideChats.add(id);
    const main = open.filter(({ id }) => !this.sideChats.has(id));
    const activeAtMs = (one: OpenConversation): number =>
      Math.max(one.activeAtMs, this.firstSeenAtMs.get(one.id) ?? 0);
    return main.toSorted((a, b) => activeAtMs(b) - activeAtMs(a) || b.activeAtMs - a.activeAtMs)[0];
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
