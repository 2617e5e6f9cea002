import { TenureError } from '../../base/errors.js';
import { TICKS_PER_SECOND, uptimeTicks } from '../../platform/clocks.js';
import { readsFromTerminal } from '../../platform/foreground.js';
import { findMembers } from '../../platform/members.js';
import { type ProcessEntry, scanProcesses } from '../../platform/table.js';

// An idle server's timers and file watches take less of a core than this.
const BUSY_SHARE = 0.05;
// Linux counts in ticks, so one or two may be charged to a process that hardly ran.
const LEAST_BUSY_TICKS = 3;

export interface TurnWork {
  /** On the clock of `uptimeTicks`. A process that is younger is the turn's own. */
  sinceTicks: number;
  /** The turn waits for a tool or a subagent, and not for the model. */
  awaitsTool: boolean;
}

/** Tells whether any process of a launch works for its turn. */
export class ChildWork {
  private last = { atTicks: 0, cpuTicks: new Map<string, number>() };

  constructor(private readonly tag: string) {}

  /** Processor time counts from the last call. Throws if the processes cannot be read. */
  isGoingOn({ sinceTicks, awaitsTool }: TurnWork): boolean {
    const table = scanProcesses();
    if (table.error !== null) throw new TenureError('runtime-unknown', table.error);
    const members = findMembers(table, this.tag, []);
    const keyOf = ({ pid, startTicks }: ProcessEntry): string => `${pid}/${startTicks}`;
    const { last } = this;
    const atTicks = uptimeTicks();
    this.last = { atTicks, cpuTicks: new Map(members.map((one) => [keyOf(one), one.cpuTicks])) };
    const busyTicks = Math.max(LEAST_BUSY_TICKS, (atTicks - last.atTicks) * BUSY_SHARE);

    return members.some((member) => {
      if (member.state === 'T' || member.pid === members[0]?.pid) return false;
      const isBusy = member.cpuTicks - (last.cpuTicks.get(keyOf(member)) ?? Infinity) >= busyTicks;
      if (member.startTicks >= sinceTicks) return awaitsTool || isBusy;
      // An older one may serve the call. The program itself is busy drawing its spinner.
      return awaitsTool && isBusy && readsFromTerminal(member.pid) !== true;
    });
  }
}

export function ticksAgo(ms: number): number {
  return uptimeTicks() - Math.ceil((ms * TICKS_PER_SECOND) / 1000);
}
