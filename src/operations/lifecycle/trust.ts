import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { dirname } from 'node:path';
import type { AgentCall } from '../../adapters/recognise.js';
import { errnoOf, ifPresent, messageOf, TenureError } from '../../base/errors.js';
import { lstatIfPresent, makeFolder, replaceFile } from '../../base/files.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import type { Context } from '../table/operation.js';

const LOCK_PATIENCE_MS = 15_000;

/** Records a folder as trusted in the user's own settings for a program, and gives that file's path. */
export async function recordTrust(
  { adapter, assignments }: AgentCall,
  folder: string,
  { environment, signal }: Context,
): Promise<string> {
  const inherited = Object.entries(environment).map(([name, value]) => [name, value ?? ''] as const);
  const named = adapter.trustFile(new Map([...inherited, ...assignments]));
  makeFolder(dirname(named));
  const release = await lockSettings(named, signal);
  try {
    // People keep these files in a dotfiles repository, behind a symlink.
    const path = lstatIfPresent(named) ? fs.realpathSync.native(named) : named;
    const before = ifPresent(() => fs.readFileSync(path));
    if (before && !isUtf8(before)) throw new SyntaxError('it is not UTF-8');
    const after = await adapter.withTrust(before?.toString(), folder);
    const mode = before ? fs.statSync(path).mode & 0o777 : 0o600;
    if (after !== before?.toString()) replaceFile(path, after, { durable: true, mode });
    return named;
  } catch (error) {
    if (!(error instanceof SyntaxError) && errnoOf(error) === undefined) throw error;
    throw new TenureError(
      'io',
      `${named} was left as it is: ${messageOf(error)}. Fix that, or leave out --trust and answer the dialog with attach.`,
    );
  } finally {
    await Promise.allSettled([release()]);
  }
}

/** The program may take a lock of the same kind and name when it saves its file. */
async function lockSettings(path: string, signal: AbortSignal): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  const startMs = performance.now();
  for (;;) {
    try {
      return await lockfile.lock(path, { realpath: false, onCompromised: () => undefined });
    } catch (error) {
      const waitedMs = performance.now() - startMs;
      const isHeld = errnoOf(error) === 'ELOCKED' || errnoOf(error) === 'ENOENT';
      if (!isHeld || waitedMs > LOCK_PATIENCE_MS) throw error;
      await sleep(pollDelayMs(waitedMs), signal);
    }
  }
}
