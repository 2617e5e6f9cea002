import { isDeepStrictEqual } from 'node:util';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { readOr } from '../../base/errors.js';
import { readArgv, readEnvironment } from '../../platform/invocation.js';
import type { ProcessStat } from '../../platform/proc.js';
import type { Holder } from './holders.js';
import { type Gap, gap } from './ledger.js';
import { whyUnrecorded } from './measurable.js';

export const JOB_STARTS_WITHIN_MS = 10_000;
export const SHORTEST_JOB_MS = 400;

interface Command {
  /** It changes at an exec. */
  name: string;
  seenAtMs: number;
  /** Set while it is a one-shot call whose conversation has not been found. */
  sought: AgentCall | undefined;
}

/** The one-shot calls among a launch's processes. Each must show a conversation, or else leave a gap. */
export class CallWatch {
  private known = new Map<string, Command>();
  private lookedAtMs = Date.now();

  /** Its conversation may be open for only a moment. */
  get isOneStarting(): boolean {
    const sinceMs = Date.now() - JOB_STARTS_WITHIN_MS;
    return [...this.known.values()].some(({ sought, seenAtMs }) => sought && seenAtMs > sinceMs);
  }

  update(processes: ProcessStat[], holders: Holder[]): Gap[] {
    const { known: before, lookedAtMs } = this;
    const nowMs = (this.lookedAtMs = Date.now());
    const gaps: Gap[] = [];
    this.known = new Map();
    for (const { pid, parent, startTicks, name } of processes) {
      const key = `${pid}/${startTicks}`;
      let command = before.get(key);
      before.delete(key);
      if (command?.name !== name) {
        const call = readOr(() => jobOf(pid, parent), undefined);
        const why = call && whyUnrecorded(call, readOr(() => readEnvironment(pid), undefined) ?? new Map());
        if (why) gaps.push(gap('unrecorded', `one of its commands ran a coding agent: ${why}`, nowMs));
        command = { name, seenAtMs: nowMs, sought: why ? undefined : call };
      }
      // A launcher of the same name leaves the work to its child.
      const family = processes.filter((other) => other.pid === pid || other.parent === pid);
      if (holders.some(({ process }) => family.some((one) => one.pid === process.pid)))
        command.sought = undefined;
      this.known.set(key, command);
    }
    // One that ends under a close watch, with no conversation, has failed before it could spend.
    if (nowMs - lookedAtMs > SHORTEST_JOB_MS)
      for (const { sought, seenAtMs } of before.values()) {
        if (!sought) continue;
        const message = `one of its commands ran ${sought.adapter.title}, in a conversation that tenure did not see`;
        gaps.push(gap('unrecorded', message, seenAtMs));
      }
    return gaps;
  }
}

/** Only the program itself counts, and no shell whose script names it. */
function jobOf(pid: number, parent: number): AgentCall | undefined {
  const argv = readArgv(pid) ?? [];
  const call = recognise({ argv }, null);
  if (!call?.isPlain || !call.adapter.arguments.isModelJob(call.args)) return undefined;
  // A child has its parent's arguments until its exec.
  return isDeepStrictEqual(argv, readArgv(parent)) ? undefined : call;
}
