import { toPlainLine } from '../../base/text.js';
import { formatDuration } from '../../base/units.js';
import { IN_NEED } from '../../operations/status/state.js';
import type { TaskRow } from '../../operations/status/task-rows.js';
import type { Containment } from '../../platform/scopes.js';
import type { Activity } from '../../runtime/activity/activity.js';
import { type Cell, type Colour, outputClosed, sayAside, warn } from './output.js';

const LONGEST_NEED = 60;

const STATES_BY_COLOUR: [Colour, readonly string[]][] = [
  ['green', ['running', 'working']],
  ['yellow', ['starting', 'stopping', 'exited', 'vanished']],
  ['red', [...IN_NEED, 'unknown']],
  ['dim', ['absent', 'asleep', 'stopped', 'retired', 'suspended']],
];

/** For the state of an agent, a task or an activity. */
export function stateCell(state: string, text = state): Cell {
  return { text, colour: STATES_BY_COLOUR.find(([, states]) => states.includes(state))?.[0] };
}

/** A state and its age, as in `blocked 3m`. */
export function activityCell({ state, since }: Activity): Cell {
  return state === 'unknown' ? { text: state, colour: 'dim' } : stateCell(state, `${state} ${ageOf(since)}`);
}

/** What a person is needed for, cut to fit a table. */
export function needOf({ state, kind, message }: Activity): string[] {
  return state === 'blocked' || state === 'error'
    ? [toPlainLine(message ?? kind ?? state, LONGEST_NEED)]
    : [];
}

export function ageOf(at: string | null | undefined): string {
  return at ? formatDuration(Math.max(1000, Date.now() - Date.parse(at))) : '-';
}

/** What is wrong with a task, in full, but for a cause that is among `saidElsewhere`. */
export function notesOn(
  { orphaned, driftReason, hold, runtime }: TaskRow,
  saidElsewhere: string[] = [],
): string[] {
  const cause = hold?.message ?? runtime.error;
  return [
    orphaned && 'orphaned',
    driftReason !== null && `drift: ${driftReason}`,
    cause !== null && !saidElsewhere.includes(cause) && (hold ? `${hold.code}: ${cause}` : cause),
  ].filter((note) => note !== false);
}

/** Aborts on the signals that ask a foreground command to end. */
export function untilInterrupted(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => (controller.signal.aborted ? process.exit(1) : controller.abort()));
  return controller.signal;
}

export function describeKills(signals: readonly { pid: number; signal: string }[]): string {
  const pids = signals.filter(({ signal }) => signal === 'SIGKILL').map(({ pid }) => pid);
  return pids.length === 0 ? '' : ` (pid ${pids.join(', ')} needed SIGKILL)`;
}

export function printRefusal({ status, message }: { status: string; message: string }): void {
  sayAside({ text: `tenure: ${status}: `, colour: 'red' }, message);
}

/** With --follow, aborts when the user or the reader has had enough. */
export function followUntil(follow: boolean | undefined): AbortSignal | undefined {
  if (!follow) return undefined;
  untilInterrupted().addEventListener('abort', () => outputClosed.abort());
  return outputClosed.signal;
}

export function warnOfAccepted(unproven: string[] = []): void {
  for (const doubt of unproven) warn(`accepted without proof: ${doubt}`);
}

/** What a proof shows of `subject`. It warns of each doubt that was accepted. */
export function describeProof(
  subject: string,
  { unproven, containment }: { unproven?: string[]; containment?: Containment },
): string {
  warnOfAccepted(unproven);
  const claim = unproven
    ? `nothing that is known to belong to ${subject} runs`
    : `nothing of ${subject} runs`;
  return containment ? `${claim} (containment: ${containment})` : claim;
}
