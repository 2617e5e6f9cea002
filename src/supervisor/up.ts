import { bestEffort, TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import type { Declarations } from '../catalog/declarations.js';
import { findForeignRuntime } from '../catalog/foreign-runtime.js';
import { refuseHalfApplied } from '../catalog/half-applied.js';
import { refuseRootInUsersCatalog } from '../catalog/owner.js';
import type { Site } from '../catalog/paths.js';
import { forAnyShell, openSite } from '../catalog/site.js';
import { requireTagging } from '../platform/prlimit.js';
import { SpecReader } from '../runtime/observe/discover.js';
import { lookUpTask, requireAgent, taskNotFound } from '../runtime/observe/lookup.js';
import { isSelected, type Selection } from '../runtime/observe/selection.js';
import { prepareHost, refuseToSuperviseFromInside } from '../runtime/observe/start-up.js';
import { claimSupervision } from '../runtime/observe/supervisor-claim.js';
import { userManagerFor } from '../runtime/user-manager.js';
import { Announcers } from './ding/announcers.js';
import { dryRun, type PlannedStep } from './dry-run.js';
import { installShippedFiles } from './launch/shipped-files.js';
import { materialize } from './materialize.js';
import { reconcileOnce } from './once.js';
import { PluginSweeper } from './plugin-sweeper.js';
import { type Change, noteOnHost } from './reconcile/report.js';
import { Resident } from './resident.js';
import { queueAllDue, Scheduler } from './schedule/scheduler.js';
import { Messenger } from './teams/messenger.js';

export interface UpOptions extends Site {
  mode: 'resident' | 'once' | 'dry-run' | 'materialize-only';
  agent?: string | undefined;
  task?: string | undefined;
  /** Between rescans. Default: 30 seconds. */
  intervalMs?: number | undefined;
  takeOver: boolean;
  /** How long a superseded plugin generation is kept; null leaves them all to `gc`. */
  pluginGraceMs: number | null;
  /** Ends a resident supervisor, and aborts the wait of one that runs once. */
  signal: AbortSignal;
  onStart: (site: Site) => void;
  onChange: (change: Change) => void;
  /** An agent could not be told of its mail, or its owner of the agent. */
  onDingFailure: (busId: string, message: string) => void;
  /** Starts what runs beside a resident supervisor, and gives the function that ends it. */
  alongside?: ((site: Site, selection: Selection) => () => void) | undefined;
}

export interface UpReport {
  schema: 'tenure.up.v1';
  status: 'ok' | 'failed';
  catalog: string;
  host: string;
  /** Empty for a resident supervisor, which prints them as they come. */
  changes: Change[];
  /** What `--dry-run` would do; else empty. */
  plan: PlannedStep[];
}

export type UpResult = UpReport | Failure<'tenure.up.v1'>;

const DEFAULT_INTERVAL_MS = 30_000;

const AS_INIT =
  'tenure is pid 1 and cannot reap orphans, so zombies will pile up. Start the container with --init, or under tini.';

export function supervise(options: UpOptions): Promise<UpResult> {
  return asResult('tenure.up.v1', async () => {
    const opened = openSite(options);
    // What one that stays says is read later, in a log or a notification.
    const site = options.mode === 'resident' ? forAnyShell(opened) : opened;
    refuseHalfApplied(site.catalog);
    options.onStart(site);
    const reader = new SpecReader(site);
    if (options.mode === 'resident') {
      await stayUp(reader, options);
      return { status: 'ok', ...site, changes: [], plan: [] };
    }

    const declarations = await reader.read();
    const selection = select(site, declarations, options);
    const changes: Change[] = [];
    const onChange = (change: Change): void => {
      changes.push(change);
      options.onChange(change);
    };
    const run = { declarations, selection, onChange };
    const plan = options.mode === 'dry-run' ? await dryRun(site, run) : [];
    if (options.mode === 'materialize-only') {
      refuseRootInUsersCatalog(site.catalog, true);
      await materialize(site, run);
    }
    if (options.mode === 'once') {
      await takeHost(site, declarations, options);
      // First, so that an agent which a prompt wakes is launched by this run.
      await queueAllDue(declarations, { selection, onChange, signal: options.signal });
      await reconcileOnce(reader, run, options.signal);
      await sweeperFor(site, selection, { ...options, onChange })?.sweep();
    }
    return { status: changes.some((change) => change.isFailure) ? 'failed' : 'ok', ...site, changes, plan };
  });
}

async function stayUp(reader: SpecReader, options: UpOptions): Promise<void> {
  const { site } = reader;
  const { intervalMs = DEFAULT_INTERVAL_MS } = options;
  const announcers = new Announcers(options.onDingFailure);
  const messenger = new Messenger(site, options.onDingFailure);
  let scheduler: Scheduler | undefined;
  let selection: Selection = {};
  const onAgent = (declarations: Declarations, busId: string): void => {
    announcers.update(declarations, busId);
    const owner = declarations.byBusId.get(busId)?.[0]?.owner;
    if (owner !== undefined && isSelected(selection, owner)) announcers.update(declarations, owner);
    messenger.update(declarations, busId);
    scheduler?.update(declarations, busId);
  };
  const resident = new Resident(reader, { ...options, intervalMs, onAgent });
  let stepDown: (() => void) | undefined;
  let stopAlongside: (() => void) | undefined;
  try {
    const declarations = await resident.readSpecs();
    selection = select(site, declarations, options);
    await takeHost(site, declarations, options);
    if (process.pid === 1) options.onChange(noteOnHost(AS_INIT));
    // First, since what runs alongside must not run twice either.
    stepDown = claimSupervision(site, selection, 'start');
    stopAlongside = options.alongside?.(site, selection);
    scheduler = new Scheduler({ selection, onChange: options.onChange });
    const stopSweeping = sweeperFor(site, selection, options)?.repeat(intervalMs);
    await resident.supervise(declarations, selection).finally(stopSweeping);
  } finally {
    await scheduler?.close();
    await messenger.close();
    stopAlongside?.();
    resident.close();
    stepDown?.();
    announcers.close();
  }
}

/** Throws unless this process may launch the host's tasks. */
async function takeHost(site: Site, declarations: Declarations, { takeOver }: UpOptions): Promise<void> {
  refuseToSuperviseFromInside(site, declarations);
  const foreign = await findForeignRuntime(site, declarations, declarations.busIdsOn(site.host));
  if (foreign) throw foreign;
  requireTagging();
  // Refuses a bad TENURE_SCOPES now, and not at each launch.
  userManagerFor(site);
  prepareHost(site, takeOver);
  // Running tasks use them too, and an upgrade may have moved tenure. A launch reports a failure.
  bestEffort(() => installShippedFiles(site));
}

/** A run for one agent leaves alone what all of them share. */
function sweeperFor(
  site: Site,
  { busId }: Selection,
  { pluginGraceMs, onChange }: UpOptions,
): PluginSweeper | undefined {
  return busId === undefined && pluginGraceMs !== null
    ? new PluginSweeper(site, pluginGraceMs, onChange)
    : undefined;
}

function select(site: Site, declarations: Declarations, { agent, task }: UpOptions): Selection {
  const namedTask = task === undefined ? undefined : lookUpTask(declarations, task);
  if (task !== undefined && !namedTask) throw taskNotFound(declarations, task);
  const named = namedTask ?? (agent === undefined ? undefined : requireAgent(declarations, agent));
  if (named === undefined) return {};
  if (named.host !== site.host)
    throw new TenureError(
      'wrong-host',
      `${named.busId} belongs to ${named.host}, not ${site.host}. If this machine owns it, add: --host ${named.host}`,
    );
  return { busId: named.busId, runtimeId: namedTask?.runtimeId };
}
