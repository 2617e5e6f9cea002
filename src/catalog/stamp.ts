import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent, messageOf, TenureError } from '../base/errors.js';
import { replaceFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { bootId, machineId, pidNamespace } from '../process/machine.js';
import { callerTag, isLaunchTag } from '../process/tags.js';
import { ensureHostFolder, hostPath, type Site } from './paths.js';
import { commandFor } from './site.js';

/** Says which machine a host's records describe. */
const STAMP = v.object({
  machineId: v.string(),
  bootId: v.string(),
  pidNamespace: v.string(),
  catalog: v.string(),
  /** Tags are hashed from the catalog's path, so strays from before a move are known by these. */
  earlierPaths: v.array(v.string()),
});
type Stamp = v.InferOutput<typeof STAMP>;

const FORMAT = new StoredFormat(1, STAMP);

export type StampVerdict =
  { kind: 'local'; paths: string[] } | { kind: 'unstamped' | 'unreadable' | 'elsewhere'; message: string };

function readStamp(site: Site): Stamp | 'missing' | 'damaged' {
  return FORMAT.read(hostPath(site, 'stamp.json'));
}

function differenceFromHere(site: Site, stamp: Stamp): string | undefined {
  if (stamp.machineId !== machineId()) return `on another machine (${stamp.machineId})`;
  if (stamp.catalog !== site.catalog) return `from another path (${stamp.catalog})`;
  // After a reboot every recorded launch has ended, whichever namespace it ran in.
  if (stamp.bootId === bootId() && stamp.pidNamespace !== pidNamespace())
    return `in another pid namespace (${stamp.pidNamespace})`;
  return undefined;
}

/** Whether this machine's process table says anything about the host. */
export function judgeStamp(site: Site, busId?: string): StampVerdict {
  const path = hostPath(site, 'stamp.json');
  const takeOver = (): string => commandFor(site, 'up', '--once', '--take-over');
  let stamp: ReturnType<typeof readStamp>;
  try {
    stamp = readStamp(site);
  } catch (error) {
    return { kind: 'unreadable', message: `The host stamp ${path} cannot be read: ${messageOf(error)}` };
  }
  if (stamp === 'missing') {
    const command = commandFor(site, 'up', '--once', ...(busId === undefined ? [] : ['--agent', busId]));
    return {
      kind: 'unstamped',
      message: `Nothing was ever recorded for ${site.host} in this catalog, so nothing is proven. On the machine that owns ${site.host}, run: ${command}`,
    };
  }
  if (stamp === 'damaged')
    return {
      kind: 'unreadable',
      message: `The host stamp ${path} is damaged. If this machine owns ${site.host}, run: ${takeOver()}`,
    };
  const difference = differenceFromHere(site, stamp);
  if (difference === undefined) return { kind: 'local', paths: [site.catalog, ...stamp.earlierPaths] };
  if (stamp.bootId === bootId() && stamp.pidNamespace !== pidNamespace() && isInToolSandbox())
    return {
      kind: 'elsewhere',
      message: `This command runs in a coding agent's sandbox, which hides the processes and terminals of ${site.host}. Nothing is wrong with the catalog. Run the command outside the sandbox.`,
    };
  return {
    kind: 'elsewhere',
    message: `${site.host} was last run ${difference}, says ${path}. Run the command there. If the catalog has moved here for good, run: ${takeOver()}`,
  };
}

/** A tag survives a sandbox. A coding agent that tenure did not start is known by its variables. */
function isInToolSandbox(): boolean {
  const { CODEX_THREAD_ID, CODEX_SANDBOX_NETWORK_DISABLED, CLAUDECODE } = process.env;
  return (
    Boolean(CODEX_THREAD_ID ?? CODEX_SANDBOX_NETWORK_DISABLED ?? CLAUDECODE) || isLaunchTag(callerTag() ?? '')
  );
}

export function stampError(verdict: Exclude<StampVerdict, { kind: 'local' }>): TenureError {
  return new TenureError(verdict.kind === 'elsewhere' ? 'wrong-host' : 'runtime-unknown', verdict.message);
}

/** Makes this machine the owner of the host, or throws if it may not. */
export function writeStamp(site: Site, takeOver: boolean): void {
  const verdict = judgeStamp(site);
  if (verdict.kind !== 'local' && verdict.kind !== 'unstamped' && !takeOver) throw stampError(verdict);
  const read = readStamp(site);
  const earlier = typeof read === 'string' ? undefined : read;
  if (earlier && earlier.catalog !== site.catalog) refuseCopy(site, earlier);

  const paths = earlier ? [...earlier.earlierPaths, earlier.catalog] : [];
  const stamp: Stamp = {
    machineId: machineId(),
    bootId: bootId(),
    pidNamespace: pidNamespace(),
    catalog: site.catalog,
    earlierPaths: [...new Set(paths)].filter((path) => path !== site.catalog),
  };
  if (JSON.stringify(stamp) === JSON.stringify(earlier)) return;
  ensureHostFolder(site, 'staging');
  replaceFile(hostPath(site, 'stamp.json'), FORMAT.encode(stamp, 2), {
    durable: true,
    stagingFolder: hostPath(site, 'staging'),
  });
}

function refuseCopy(site: Site, stamp: Stamp): void {
  // A symlink left at the old path leads here, and that is a move.
  const original = ifPresent(() => fs.realpathSync.native(stamp.catalog));
  if (original === undefined || original === site.catalog) return;
  const there = readStamp({ catalog: original, host: site.host });
  if (typeof there === 'string' || there.machineId !== stamp.machineId || there.catalog !== stamp.catalog)
    return;
  throw new TenureError(
    'wrong-host',
    `${stamp.catalog} still holds the same stamp, so this catalog is a copy, not a move. To run the copy by itself, remove ${site.catalog}/.tenure/hosts/${site.host} and run up again.`,
  );
}
