import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { builtFile } from '../base/build-info.js';
import { bestEffort, TenureError } from '../base/errors.js';
import { lstatIfPresent, PRIVATE_FILE } from '../base/files.js';
import { lastLines } from '../base/text.js';
import { pollDelayMs, sleep } from '../base/time.js';
import { ensureHostFolder, hostPath, type Site } from '../catalog/paths.js';
import type { Variables } from '../catalog/site.js';
import { withFolderLock } from '../platform/locks.js';
import { findSupervisor, type Supervisor } from '../runtime/observe/supervisor-claim.js';

const LARGEST_LOG_BYTES = 1024 * 1024;

export interface Ensured extends Supervisor {
  /** Set if this call started it. */
  log: string | null;
}

/** Gives the host's supervisor. If none runs, it starts one that outlives the caller, and waits until that serves. */
export async function ensureSupervisor(
  site: Site,
  environment: Variables,
  signal: AbortSignal,
): Promise<Ensured> {
  const prepare = (): void => ensureHostFolder(site, 'starting');
  return withFolderLock(hostPath(site, 'starting'), { signal, prepare }, async () => {
    const running = findSupervisor(site);
    return running ? { ...running, log: null } : start(site, environment, signal);
  });
}

async function start(site: Site, environment: Variables, signal: AbortSignal): Promise<Ensured> {
  const log = hostPath(site, 'supervisor.log');
  trimSupervisorLog(site);
  const output = fs.openSync(log, 'a', PRIVATE_FILE);
  const offset = fs.fstatSync(output).size;
  const words = [builtFile('tenure.cjs'), 'up', `--catalog=${site.catalog}`, `--host=${site.host}`];
  const child = spawn(process.execPath, words, {
    detached: true,
    stdio: ['ignore', output, output],
    cwd: '/',
    env: { ...environment, PWD: '/' },
  });
  fs.closeSync(output);
  let end: string | undefined;
  child.on('error', (error) => (end = error.message));
  child.on('exit', (code, name) => (end = `it ended with ${name ?? `exit code ${code}`}`));
  child.unref();

  for (const startMs = performance.now(); ; await sleep(pollDelayMs(performance.now() - startMs), signal)) {
    // It may be another, which a person or a service has started meanwhile.
    const found = findSupervisor(site);
    if (found) return { ...found, log: found.pid === child.pid ? log : null };
    if (end === undefined) continue;
    const said = lastLines(fs.readFileSync(log).subarray(offset).toString(), 1);
    throw new TenureError('not-running', `no supervisor could be started: ${said || end}`);
  }
}

/** In place, since a supervisor in the background holds it open. One older part is kept. */
export function trimSupervisorLog(site: Site): void {
  const log = hostPath(site, 'supervisor.log');
  bestEffort(() => {
    if ((lstatIfPresent(log)?.size ?? 0) <= LARGEST_LOG_BYTES) return;
    fs.copyFileSync(log, `${log}.1`);
    fs.truncateSync(log);
  });
}
