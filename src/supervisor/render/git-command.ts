import { dirname } from 'node:path';
import type { Environment } from '../../spec/expand.js';

/** For every git that tenure runs. A question writes nothing and starts no daemon, and a path is no pattern. */
export const GIT_OPTIONS = ['--no-optional-locks', '--literal-pathspecs', '-c', 'core.fsmonitor=false'];

/** What to change in this process's variables for a git that runs in `folder`. Undefined takes one away. */
export function gitVariables(
  folder: string,
  environment: Environment = new Map(),
): Record<string, string | undefined> {
  // A caller inside a git hook has GIT_DIR or GIT_INDEX_FILE set, which would answer for another checkout.
  // GIT_CONFIG_* stay: like a user's own .gitconfig, they may carry safe.directory.
  const isSetting = (name: string): boolean => name.startsWith('GIT_CONFIG_');
  const hidden = Object.keys(process.env).filter((name) => name.startsWith('GIT_') && !isSetting(name));
  return {
    ...Object.fromEntries(hidden.map((name) => [name, undefined])),
    ...Object.fromEntries([...environment].filter(([name]) => isSetting(name))),
    // Without the ceiling, git would pass over a damaged .git and answer for a checkout further up.
    GIT_CEILING_DIRECTORIES: dirname(folder),
  };
}
