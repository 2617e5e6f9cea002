import { dirname } from 'node:path';
import type { Environment } from '../spec/expand.js';
import { type Outcome, type RunOptions, tryProgram } from './run-program.js';

/** A question writes nothing and starts no daemon, and a path is no pattern. */
const OPTIONS = ['--no-optional-locks', '--literal-pathspecs', '-c', 'core.fsmonitor=false'];
// Nobody is there to type a password, or to accept a host key.
const NO_QUESTIONS = { GIT_TERMINAL_PROMPT: '0', SSH_ASKPASS: 'false', SSH_ASKPASS_REQUIRE: 'force' };
// A caller inside a git hook has these set.
const OTHER_CHECKOUT = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export interface GitOptions extends Omit<RunOptions, 'cwd' | 'isWholeEnv'> {
  /** An agent's variables, of which git gets those that add to its settings. */
  settings?: Environment | undefined;
  /** For a git that reaches a server as an agent would: it gets these variables in place of this process's. */
  asAgent?: Environment;
}

/** Every git that tenure runs. Throws if git gives no exit code. */
export function tryGit(folder: string, words: string[], options: GitOptions = {}): Promise<Outcome> {
  const { settings = new Map(), asAgent } = options;
  const variables = asAgent ? variablesAsAgent(asAgent) : variablesFor(folder, settings);
  return tryProgram(['git', ...(asAgent ? [] : OPTIONS), ...words], {
    ...options,
    cwd: folder,
    env: { ...variables, ...options.env },
    isWholeEnv: asAgent !== undefined,
  });
}

export function variablesAsAgent(environment: Environment): Record<string, string | undefined> {
  return { ...Object.fromEntries(environment), ...NO_QUESTIONS, ...OTHER_CHECKOUT };
}

/** What to change in this process's variables. Undefined takes one away. */
function variablesFor(folder: string, settings: Environment): RunOptions['env'] {
  // A caller inside a git hook has GIT_DIR or GIT_INDEX_FILE set, which would answer for another checkout.
  // GIT_CONFIG_* stay: like a user's own .gitconfig, they may carry safe.directory.
  const isSetting = (name: string): boolean => name.startsWith('GIT_CONFIG_');
  const hidden = Object.keys(process.env).filter((name) => name.startsWith('GIT_') && !isSetting(name));
  return {
    ...Object.fromEntries(hidden.map((name) => [name, undefined])),
    ...Object.fromEntries([...settings].filter(([name]) => isSetting(name))),
    // Without the ceiling, git would pass over a damaged .git and answer for a checkout further up.
    GIT_CEILING_DIRECTORIES: dirname(folder),
  };
}
