import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { StoredFormat } from '../../base/json.js';
import { identifyFolder } from '../../catalog/footprint.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import { type Period, PERIOD } from '../../catalog/worktrees.js';
import type { Task } from '../../spec/types.js';
import { realPlace } from '../worktree/repository.js';

const MOST_RUNS = 20;

/** The setups that have run in one workspace. */
const SETUPS = v.object({
  /** A folder that is made anew at the same path has had none. */
  identity: v.string(),
  /** Digests of the commands that ended well. */
  done: v.array(v.string()),
  runs: v.array(PERIOD),
});

const FORMAT = new StoredFormat(1, SETUPS);

const pathOf = (site: Site, workspace: string): string =>
  hostPath(site, 'setups', `${sha256(realPlace(workspace))}.json`);
const digestOf = ({ program }: Task): string => sha256(JSON.stringify(program));

export function readSetups(site: Site, workspace: string): v.InferOutput<typeof SETUPS> {
  const identity = identifyFolder(workspace) ?? '';
  const stored = FORMAT.read(pathOf(site, workspace));
  return typeof stored !== 'string' && stored.identity === identity
    ? stored
    : { identity, done: [], runs: [] };
}

export function isSetUp(site: Site, workspace: string, setup: Task): boolean {
  return readSetups(site, workspace).done.includes(digestOf(setup));
}

/** `finished` is the setup, if it ended well. */
export function noteSetupRun(site: Site, workspace: string, period: Period, finished?: Task): void {
  const { identity, done, runs } = readSetups(site, workspace);
  const noted = {
    identity,
    done: [...new Set([...done, ...(finished ? [digestOf(finished)] : [])])],
    runs: [...runs, period].slice(-MOST_RUNS),
  };
  ensureHostFolder(site, 'setups');
  replaceFile(pathOf(site, workspace), FORMAT.encode(noted), { durable: true });
}

export function forgetSetups(site: Site, workspace: string): void {
  ifPresent(() => fs.unlinkSync(pathOf(site, workspace)));
}
