import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { dirname } from 'node:path';
import type { AgentCall } from '../../adapters/recognise.js';
import { errnoOf, ifPresent, messageOf, TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';

/** Records a folder as trusted in the user's own settings for a program, and gives that file's path. */
export async function recordTrust({ adapter, assignments }: AgentCall, folder: string): Promise<string> {
  const environment = new Map(Object.entries(process.env).map(([name, value]) => [name, value ?? '']));
  const named = adapter.trustFile(new Map([...environment, ...assignments]));
  makeFolder(dirname(named));
  // Claude Code takes a lock of the same kind and name when it saves its file.
  const { default: lockfile } = await import('proper-lockfile');
  const retries = { retries: 60, minTimeout: 20, maxTimeout: 250 };
  const release = await lockfile.lock(named, { realpath: false, retries, onCompromised: () => undefined });
  try {
    // People keep these files in a dotfiles repository, behind a symlink.
    const path = ifPresent(() => fs.lstatSync(named)) ? fs.realpathSync.native(named) : named;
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
