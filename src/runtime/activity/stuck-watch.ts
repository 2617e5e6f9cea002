import fs from 'node:fs';
import { formatDuration } from '../../base/units.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { problemOf } from '../prompts/transcripts.js';
import { readRules } from '../rules.js';
import { isBetweenTurns } from './activity.js';
import { ChildWork, ticksAgo } from './child-work.js';
import type { ConversationTracker } from './conversation-tracker.js';
import type { Status } from './status-records.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';

const CHECKS_IN_A_SPAN = 8;
const CHECK_EVERY_MS = { least: 250, most: 5000 };
// A report or a transcript's line may come just after the process that it tells of has started.
const TOLD_LATE_MS = 100;

/** Shows a turn as `blocked` while nothing has come of it for the agent's `stuck-after`. It types nothing. */
export class StuckWatch {
  private readonly children: ChildWork;
  /** Undefined between turns. */
  private turnBeganAtTicks: number | undefined;
  private mark = '';
  private quietMs = 0;
  private checkedAtMs = 0;
  private stuck: Status | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly conversations: ConversationTracker | undefined,
  ) {
    this.children = new ChildWork(plan.tag);
    tracker.overrides.push((status) => this.override(status));
  }

  /** Also for when the rules have changed. */
  check(): void {
    clearTimeout(this.timer);
    const { turnBeganAtTicks } = this;
    if (this.isClosed || turnBeganAtTicks === undefined) return;
    let everyMs = CHECK_EVERY_MS.most;
    const problem = problemOf(() => {
      const { stuckAfterMs } = readRules(this.plan.site, this.plan.claim.agent);
      if (stuckAfterMs === undefined) return this.startAnew();
      const { least, most } = CHECK_EVERY_MS;
      everyMs = Math.min(most, Math.max(least, stuckAfterMs / CHECKS_IN_A_SPAN));
      // The clock may run on while this process or its virtual machine is paused.
      this.quietMs += Math.min(performance.now() - this.checkedAtMs, 2 * everyMs);
      if (this.hasMoved() || this.hasWorkingChild(turnBeganAtTicks)) this.startAnew();
      const lack = this.conversations ? 'transcript line' : 'output';
      const message = `it is stuck, with no new ${lack} and no working child for ${formatDuration(stuckAfterMs)}`;
      this.stuck = this.quietMs >= stuckAfterMs ? { state: 'blocked', kind: 'stuck', message } : undefined;
    });
    // Time in which nothing could be seen counts neither way.
    this.checkedAtMs = performance.now();
    this.checkAfter(everyMs);
    if (problem === null) this.tracker.update();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private override(status: Status): Status {
    const isHandedOff = this.turns.open.some(({ verdict }) => verdict.state === 'handed-off');
    const isInTurn = status.state === 'working' || (isHandedOff && isBetweenTurns(status.state));
    if (!isInTurn) {
      this.startAnew();
      // After a dialog, the same turn goes on.
      if (isBetweenTurns(status.state)) this.turnBeganAtTicks = undefined;
      return status;
    }
    if (this.turnBeganAtTicks === undefined) {
      const sinceOpenedMs = performance.now() - (this.turns.open[0]?.openedAtMs ?? Infinity);
      this.turnBeganAtTicks = ticksAgo(Math.max(sinceOpenedMs, TOLD_LATE_MS));
      this.checkedAtMs = performance.now();
      this.checkAfter(CHECK_EVERY_MS.least);
    }
    if (this.stuck) problemOf(() => this.hasMoved() && this.startAnew());
    return this.stuck ?? status;
  }

  private checkAfter(ms: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => this.check(), ms).unref();
  }

  private startAnew(): void {
    this.quietMs = 0;
    this.checkedAtMs = performance.now();
    this.stuck = undefined;
  }

  /** Since the last call. Output tells nothing where there is a transcript, since a spinner turns whatever happens. */
  private hasMoved(): boolean {
    const { conversations, tracker, mark } = this;
    const paths = conversations && [...conversations.openTranscripts(), ...conversations.helperTranscripts()];
    const sizes = paths?.map((path) => fs.statSync(path, { throwIfNoEntry: false })?.size);
    this.mark = String(sizes ?? tracker.lastOutputAtMs);
    return this.mark !== mark;
  }

  private hasWorkingChild(turnBeganAtTicks: number): boolean {
    const { transcripts, open } = this.turns;
    const recorded = open.flatMap(({ verdict }) => verdict.turns);
    // With no record of its calls, any of its children may be what it waits for.
    const awaitsTool =
      recorded.length === 0 ||
      open.some(({ verdict }) => verdict.state === 'handed-off') ||
      !!transcripts?.logs.some(({ unanswered }) => unanswered.size > 0);
    // What started before its first call is the program's own, such as an MCP server that came up late.
    const calledAtMs = recorded.find((turn) => turn.calledAtMs)?.calledAtMs;
    const sinceTicks = calledAtMs ? ticksAgo(Date.now() - calledAtMs + TOLD_LATE_MS) : turnBeganAtTicks;
    return this.children.isGoingOn({ sinceTicks, awaitsTool });
  }
}
