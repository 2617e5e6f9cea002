import { spawnSync } from 'node:child_process';
import { TenureError } from '../base/errors.js';
import { markFlags, markOf } from './marks.js';
import { readProcessFile } from './proc.js';
import { findProgram } from './programs.js';
import { newIndependentTag, tagInLimits } from './tags.js';

const PRINT_OWN_LIMITS = 'while read -r line; do echo "$line"; done </proc/self/limits';

/** What lets a shell, and all that it starts, set tags and marks. */
export const ALLOW_TAGGING_COMMAND = 'sudo prlimit --pid $$ --locks=unlimited --rss=unlimited';

/** A program, as an absolute path, and its arguments. */
export type Command = [string, ...string[]];

/** Always absolute, so that a task's own PATH cannot replace it. */
function prlimitPath(): string {
  const path = findProgram('prlimit', `/usr/bin:/bin:${process.env.PATH ?? ''}`, '/');
  if (path !== undefined) return path;
  throw new TenureError(
    'tagging-unavailable',
    'prlimit is not installed, so processes cannot be tagged. Install util-linux.',
  );
}

/** The command that runs `argv` under `tag` and `mark`. It fails if either cannot be set. */
export function tagged(tag: string, argv: readonly string[], mark?: string): Command {
  return [prlimitPath(), `--locks=${tag}:`, ...markFlags(mark, tag), '--', ...argv];
}

/** Starts one tagged and marked process and reads its tag back. */
export function requireTagging(): void {
  const tag = newIndependentTag();
  const [file, ...words] = tagged(tag, ['/bin/sh', '-c', PRINT_OWN_LIMITS], markOf('', 'probe'));
  const probe = spawnSync(file, words, { encoding: 'utf8', env: {} });
  if (probe.error === undefined && tagInLimits(probe.stdout) === tag) return;
  if (!readProcessFile('self', 'limits')?.includes('Max file locks'))
    throw new TenureError(
      'tagging-unavailable',
      'Processes cannot be tagged here: /proc does not show their limits, as under gVisor. tenure needs a Linux kernel.',
    );
  const cause = probe.error?.message ?? (probe.stderr.trim() || '/proc does not show the limit');
  throw new TenureError(
    'tagging-unavailable',
    `Processes cannot be tagged here (${cause}). The hard limits on file locks and on resident memory, neither of which Linux enforces, must be unlimited; see: prlimit --locks --rss`,
  );
}
