import { toPlainLine } from '../../base/text.js';
import { sleep } from '../../base/time.js';
import type { Declarations } from '../../catalog/declarations.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { monotonicMs } from '../../platform/clocks.js';
import type { Launch } from '../../runtime/judge.js';
import type { Reply } from '../../runtime/keeper/protocol.js';
import { type TerminalLink, withTerminal } from '../../runtime/link.js';
import { type ObservedAgent, specIsUnchanged } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { readRecord } from '../../runtime/record-store.js';
import { saveLastLook } from '../../runtime/sleep/last-look.js';
import { wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import type { Stopper } from '../../runtime/stopper.js';
import type { Task } from '../../spec/types.js';
import type { ValidSpec } from '../launch/context.js';
import { stopLaunch } from '../reconcile/wind-down.js';
import { jobsAmong, whatProgramHolds, whyNeverAsleep, whyNotResumed } from './evidence.js';

// A keeper holds a program only once its transcript has had time for the last turn.
const HOLD_WITHIN_MS = 5000;
const JOB_ENDS_MS = 1000;
const KEPT_LINES = 1000;

export interface Sleeper {
  declarations: Declarations;
  specStatus: ValidSpec;
  task: Task;
  /** The site with the variables of whoever would launch it again. */
  launcher: Site;
  stopper: Stopper;
  leastIdleMs: number;
  signal: AbortSignal;
}

/** Why it stays awake. With `idleMs`, it has only not been idle for long enough. */
export type Refusal = Pick<Reply<'doze'>, 'idleMs'> & { obstacle: string };

/** Begins the stop of a task's program, if that loses nothing. Anyone may see the stop through. */
export async function fallAsleep(sleeper: Sleeper): Promise<Refusal | undefined> {
  const { declarations, specStatus, task, launcher, leastIdleMs, signal } = sleeper;
  const { site } = declarations;
  const { runtimeId } = task;
  const never = whyNeverAsleep(task);
  if (never) return { obstacle: never, idleMs: null };

  const attempt = async (link: TerminalLink): Promise<Refusal | string | undefined> => {
    const first = await link.ask('doze', { leastIdleMs, holds: false, deadlineMs: null });
    const lookedAtMs = performance.now();
    if (first.obstacle !== null) return { obstacle: first.obstacle, idleMs: first.idleMs };
    // These are slow, so prompts may still come. One that does has the keeper refuse the hold.
    const record = readRecord(site, runtimeId, link.tag);
    const obstacle =
      (record ? whatProgramHolds(site, task, record, first) : 'it has just ended') ??
      (await whyNotResumed(launcher, declarations, specStatus, task));
    if (obstacle) return obstacle;
    const held = await link.ask('doze', {
      leastIdleMs: performance.now() - lookedAtMs,
      holds: true,
      deadlineMs: monotonicMs() + HOLD_WITHIN_MS,
    });
    return held.obstacle ?? stop(sleeper, link, held);
  };
  const outcome = await withTerminal({ site, busId: specStatus.agent.busId, runtimeId }, attempt, signal);
  return typeof outcome === 'string' ? { obstacle: outcome, idleMs: null } : outcome;
}

async function stop(
  sleeper: Sleeper,
  link: TerminalLink,
  { activity, programPid, idleMs }: Reply<'doze'>,
): Promise<string | undefined> {
  const { declarations, specStatus, stopper } = sleeper;
  const { runtimeId } = sleeper.task;
  const { site } = declarations;
  const { busId } = specStatus.agent;
  saveLastLook(site, runtimeId, { activity, screen: await link.ask('peek', { scrollback: KEPT_LINES }) });
  const found = await awaitNoJobs(sleeper, link.tag, programPid);
  if (typeof found === 'string') return found;
  const { agent, launch } = found;
  if (!specIsUnchanged(agent)) return 'its spec has just changed';

  stopLaunch(stopper, agent, launch, 'sleep');
  const record = readRecord(site, runtimeId, link.tag);
  if (!record || !wasPutToSleep(record)) return 'it is being stopped, and will not stay asleep';
  const details = { idleMs: Math.round(idleMs ?? 0) };
  recordEvent(site, { type: 'sleep', agent: busId, runtimeId, message: 'put to sleep', details });
  return undefined;
}

/** A program runs short commands of its own between turns, such as git, so a process gets a moment to end. */
async function awaitNoJobs(
  { declarations, specStatus, stopper, signal }: Sleeper,
  tag: string,
  programPid: number | null,
): Promise<{ agent: ObservedAgent; launch: Launch } | string> {
  const { busId } = specStatus.agent;
  for (const startMs = performance.now(); ; await sleep(JOB_ENDS_MS / 4, signal)) {
    const { agents, refusal } = await observe(declarations.site, declarations, { busIds: [busId], stopper });
    if (refusal) throw refusal;
    const agent = agents.get(busId);
    const launch = agent?.launches.find(({ record }) => record.tag === tag);
    if (!agent || launch?.state !== 'running') return launch?.error ?? 'it is no longer running';
    if (agent.unknown !== null) return `its processes cannot be told: ${agent.unknown}`;
    const jobs = jobsAmong(launch, programPid).map(({ pid, name }) => `pid ${pid} (${name})`);
    if (jobs.length === 0) return { agent, launch };
    if (performance.now() - startMs > JOB_ENDS_MS)
      return toPlainLine(`it has work in the background: ${jobs.join(', ')}`, 500);
  }
}
