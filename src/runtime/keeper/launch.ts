import fs from 'node:fs';
import type { Adapter } from '../../adapters/adapter.js';
import { adapterCalled, adapterOf, adaptersWith } from '../../adapters/adapters.js';
import { serversOfLaunch } from '../../adapters/servers.js';
import { errorOf, messageOf, readOr } from '../../base/errors.js';
import { isShortage } from '../../base/shortage.js';
import { beginNotes, noteServers } from '../../catalog/doubt-notes.js';
import { recordEvent } from '../../catalog/journal.js';
import { ensureIgnoredFolder, logPath, logsFolder, type Site } from '../../catalog/paths.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { uptimeTicks } from '../../platform/clocks.js';
import { bootId, forkCount, ownPidSpace } from '../../platform/machine.js';
import { folderIdentity, markOf } from '../../platform/marks.js';
import { type Command, tagged } from '../../platform/prlimit.js';
import { readStat } from '../../platform/proc.js';
import { findProgram } from '../../platform/programs.js';
import { type Containment, scopeName } from '../../platform/scopes.js';
import { setOwnTrace, TraceChooser } from '../../platform/traces.js';
import { inScope } from '../../platform/user-manager.js';
import { DEFAULT_STOP_SIGNAL } from '../../spec/defaults.js';
import type { TaskKind } from '../../spec/types.js';
import { describeExit, type Exit, type ExplainedExit } from '../exit.js';
import type { TaskLog } from '../log/task-log.js';
import { claimRuntimeId, readRecord, recordPath, removeRecord } from '../record-store.js';
import { RECORD_VERSION } from '../record.js';
import { UsageWatch } from '../usage/watch.js';
import { watchMemoryKills } from './memory-kills.js';
import type { LaunchOrder, LaunchOutcome } from './protocol.js';
import { RecordWriter } from './record-writer.js';
import { ServerWatchingLog } from './server-watch.js';
import { ifTerminatedSoon, isShuttingDown } from './shutdown.js';

const traces = new TraceChooser();

export interface SpawnPlan {
  site: Site;
  runtimeId: string;
  claim: LaunchOrder['claim'];
  tag: string;
  keeperTag: string;
  file: string;
  args: string[];
  environment: Record<string, string>;
  log: TaskLog;
  adapter: Adapter | undefined;
  usage?: UsageWatch | undefined;
}

export type OnExit = (exit: Exit, resumeFailure?: string) => void;

/** Gives the pid, or rejects if there is no process. `onExit` is called later, once, and only after a pid. */
export type Spawn = (plan: SpawnPlan, onExit: OnExit) => number | Promise<never>;

export interface KeeperIdentity {
  site: Site;
  kind: TaskKind;
  keeperTag: string;
}

/**
 * The launch fence: claim, check the spec again, spawn. Unpublish reads the spec first and the
 * records second, so either it sees this claim or the check sees the retirement.
 * `onSettled` is called once the launch needs this keeper no more.
 */
export async function launchTask(
  { site, kind, keeperTag }: KeeperIdentity,
  order: LaunchOrder,
  spawn: Spawn,
  onSettled: (hasEnded: boolean) => void,
): Promise<LaunchOutcome> {
  const { runtimeId, tag } = order;
  const { agent } = order.claim;
  const path = recordPath(site, runtimeId, tag);
  const notLaunched = (outcome: LaunchOutcome): LaunchOutcome => (onSettled(false), outcome);
  const now = (): string => new Date().toISOString();

  try {
    const heading = { type: 'claimed', version: RECORD_VERSION, at: now() } as const;
    const containment: Containment = order.userManager ? 'cgroup' : 'tag';
    const trace = traces.traceOf(agent);
    const claim = {
      ...heading,
      ...order.claim,
      kind,
      keeperTag,
      bootId: bootId(),
      ...ownPidSpace(),
      containment,
      // Nothing is awaited from here to the spawn, which inherits it. A Node with file capabilities may not set it.
      trace: errorOf(() => setOwnTrace(trace)) ? null : trace,
      ...(kind === 'exec' && { isPiped: true }),
      ...(kind === 'pty' && { keepsBudget: true }),
      ...(order.claim.adapter && { isMetered: true }),
    };
    if (!claimRuntimeId(site, runtimeId, tag, claim)) return notLaunched({ status: 'outdated' });
  } catch (error) {
    return notLaunched({
      status: 'refused',
      message: `no launch record can be written: ${messageOf(error)}`,
    });
  }

  const writer = new RecordWriter(path);
  const log = new ServerWatchingLog(logPath(site.catalog, runtimeId), order.claim.logLimitBytes);
  const usage = UsageWatch.of(site, kind, order);
  let explain = (exit: Exit): ExplainedExit => exit;
  const recordExit: OnExit = (ending, resumeFailure) => {
    const exit = explain(ending);
    log.unwatch();
    usage?.end(exit);
    log.note(describeExit(exit));
    const shutdown = exit.exitCode === 0 && { isAtShutdown: isShuttingDown(order.userManager) };
    // After a stop order it has not finished anyway, and the keeper need not stay to find out.
    if (shutdown && !shutdown.isAtShutdown && !readRecord(site, runtimeId, tag)?.stopping.length)
      ifTerminatedSoon(() => writer.append({ type: 'shutdown', at: now() }));
    writer.append(
      { type: 'exited', at: now(), ...exit, ...shutdown, uptimeTicks: uptimeTicks(), resumeFailure },
      () => onSettled(true),
    );
    recordEvent(site, { type: 'exit', agent, runtimeId, message: describeExit(exit), details: { ...exit } });
  };

  const noteCalls = (calls: string[]): void => noteServers(site, agent, runtimeId, calls);

  const isCurrent = fenceHolds(order);
  if (!isCurrent && !errorOf(() => removeRecord(path))) return notLaunched({ status: 'outdated' });

  let pid: number;
  let forksBefore: number | null;
  try {
    if (!isCurrent) throw new Error('the spec changed before the launch');
    explain = watchMemoryKills(site, order);
    beginNotes(site, agent);
    const plan = planSpawn(site, order, keeperTag, log);
    const adapters = [...(plan.adapter ? [plan.adapter] : []), ...adaptersWith(undefined)];
    noteCalls(serversOfLaunch(order.argv, new Map(order.environment), plan.adapter?.name, adapters));
    forksBefore = forkCount();
    const spawned = spawn({ ...plan, usage }, recordExit);
    pid = typeof spawned === 'number' ? spawned : await spawned;
  } catch (error) {
    // A host that is short must not use up the task's attempts.
    if (isShortage(error) && !errorOf(() => removeRecord(path))) {
      // Ends the watch for memory kills.
      explain({ exitCode: null, signal: null, error: null });
      return notLaunched({
        status: 'refused',
        message: `the host is short of something: ${messageOf(error)}`,
      });
    }
    recordExit({ exitCode: null, signal: null, error: messageOf(error) });
    return { status: 'failed', message: messageOf(error) };
  }
  log.watch(pid, noteCalls);
  log.note(`started with pid ${pid}`);
  const stat = readOr(() => readStat(pid), undefined);
  const startTicks = stat?.parent === process.pid ? stat.startTicks : null;
  writer.append({ type: 'started', at: now(), bootId: bootId(), pid, startTicks, forkCount: forksBefore });
  recordEvent(site, { type: 'launch', agent, runtimeId, message: `pid ${pid}`, details: { pid, kind } });
  usage?.begin(startTicks === null ? undefined : { pid, startTicks });
  return { status: 'started', pid };
}

/** If the spec cannot be read, it may have changed, so the launch is dropped then too. */
function fenceHolds({ fence }: LaunchOrder): boolean {
  try {
    return (
      readSpecFile(fence.specPath, 'cut').sha256 === fence.specSha256 &&
      fence.links.every(([path, target]) => fs.readlinkSync(path) === target)
    );
  } catch {
    return false;
  }
}

/** Checks what node-pty would not report, and what prlimit would report only as exit code 127. */
function planSpawn(site: Site, order: LaunchOrder, keeperTag: string, log: TaskLog): SpawnPlan {
  const { runtimeId, tag, argv, environment, claim } = order;
  const variables = Object.fromEntries(environment);
  const [program = ''] = argv;
  if ([...argv, ...environment.flat(), claim.cwd].some((text) => text.includes('\0')))
    throw new Error('the command or its environment holds a NUL character');
  if (!fs.statSync(claim.cwd).isDirectory()) throw new Error(`${claim.cwd} is not a folder`);
  if (findProgram(program, variables.PATH, claim.cwd) === undefined)
    throw new Error(`${program} was not found, or is not executable`);
  ensureIgnoredFolder(logsFolder(site.catalog));
  if (fs.statSync(logPath(site.catalog, runtimeId), { throwIfNoEntry: false })?.isFIFO())
    throw new Error('its log is a FIFO; remove that');
  log.create();
  // A supervisor that has been running since before an upgrade sends no profile.
  const adapter = order.profile
    ? adapterOf(order.profile)
    : claim.adapter
      ? adapterCalled(claim.adapter.name)
      : undefined;
  const [file, ...args] = containedCommand(
    order,
    markOf(folderIdentity(site.catalog), claim.agent),
    keeperTag,
  );
  return { site, runtimeId, claim, tag, keeperTag, file, args, environment: variables, log, adapter };
}

/** The tag comes first, so that there is no instant at which the launch cannot be found. */
function containedCommand(order: LaunchOrder, mark: string, keeperTag: string): Command {
  const { tag, argv, userManager, runtimeId, claim, environment } = order;
  if (!userManager) return tagged(tag, argv, mark);
  const scope = {
    name: scopeName(tag, mark),
    description: `tenure task ${runtimeId}`,
    slice: claim.limits?.slice ?? undefined,
    // At a shutdown the task gets its grace, and ends before the keeper that holds its terminal. Zero would mean for ever.
    properties: [
      `TimeoutStopSec=${Math.ceil(claim.stopGraceMs) || 1}ms`,
      `After=${scopeName(keeperTag)}`,
      `KillSignal=${claim.stopSignal ?? DEFAULT_STOP_SIGNAL}`,
    ],
  };
  // The second prlimit only finds the program: env would take a name with = in it for a variable.
  const program = tagged(tag, argv, mark);
  return tagged(tag, inScope(userManager, scope, program, Object.fromEntries(environment)), mark);
}
