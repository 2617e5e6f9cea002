import { shellCommand } from '../../base/text.js';
import { REPHRASE, type Site } from '../../catalog/paths.js';

/** Later releases may add codes. */
export type HoldCode =
  | 'adopt-only'
  | 'keep'
  | 'finished'
  | 'asleep'
  | 'restart-delay'
  | 'parked'
  | 'stray'
  | 'occupied'
  | 'runtime-unknown'
  | 'foreign-runtime'
  | 'invalid-spec'
  | 'not-runnable'
  | 'bad-path'
  | 'not-cloned'
  | 'no-worktree'
  | 'no-owner'
  | 'setting-up'
  | 'setup-failed'
  | 'unset-variable'
  | 'env-file'
  | 'render-error'
  | 'render-owner-conflict'
  | 'not-installed'
  | 'torn'
  | 'missing-hook'
  | 'resume-failed'
  | 'over-budget'
  | 'unmeasurable-budget'
  | 'io';

/** Which plugin is not whole. The package's fields are null unless the cause is an npm package. */
export interface PluginFault {
  name: string;
  /** Null if none is current. */
  generation: string | null;
  package: string | null;
  lockedVersion: string | null;
  installedVersion: string | null;
  lockState: 'locked' | 'not-locked' | 'no-lock' | 'damaged' | null;
  installedState: 'installed' | 'missing' | 'damaged' | null;
  /** A shell command; `DIR` stands for a folder that only the user knows. */
  fix: string;
}

/** Why a task is not being launched. */
export interface Hold {
  code: HoldCode;
  message: string;
  /** Only if `code` is `torn` or `not-installed`. */
  plugin?: PluginFault;
}

/** The `plugin` field for a result that reports this hold. */
export function pluginField({ plugin }: Hold): Pick<Hold, 'plugin'> {
  return plugin ? { plugin } : {};
}

/** The spec asks for these, so they are no fault. */
const INTENDED_HOLDS: readonly HoldCode[] = [
  'adopt-only',
  'keep',
  'finished',
  'asleep',
  'restart-delay',
  'not-runnable',
  'setting-up',
];

export function isFault({ code }: Pick<Hold, 'code'>): boolean {
  return !INTENDED_HOLDS.includes(code);
}
/** A hold found by preparing a launch in this process's environment. */
export interface GateHold extends Hold {
  /** The cause names a variable that this process lacks, so a supervisor that has it may not be held. */
  lacksVariable?: boolean;
  /** Only a dry run is held: a real launch would make what is missing. */
  endsAtLaunch?: boolean;
}

/** Without the catalog's flags, since it is shown in a row of a table. */
export function restartCommand(site: Site | undefined, busId: string, task: string): string {
  const words = ['restart', `${busId}.${task}`];
  const local = shellCommand('tenure', ...words);
  return site?.[REPHRASE]?.(words, local) ?? local;
}

export function resumeFailed(site: Site | undefined, busId: string, task: string, cause: string): Hold {
  const restart = restartCommand(site, busId, task);
  return { code: 'resume-failed', message: `${cause}; to try again: ${restart}; to start anew, add --fresh` };
}
