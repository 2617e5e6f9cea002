import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { bestEffort, messageOf, tolerate } from '../../base/errors.js';
import { listFolder, makeFolder, syncFolder, temporaryName, writerOfTemporary } from '../../base/files.js';
import { shellCommand, toPlainLine } from '../../base/text.js';
import { tryGit } from '../../platform/git.js';
import { readStat } from '../../platform/proc.js';
import { removeStaged } from '../../platform/remove-tree.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import type { Environment } from '../../spec/expand.js';
import type { DeclaredWorkspace } from '../../spec/types.js';
import { findRepository, runGit } from '../render/git.js';
import type { GateContext } from './context.js';
import { lacksVariableIn } from './environment.js';
import { renderSubject } from './rendering.js';
import { whileSpecStands } from './spec-watch.js';

const LONGEST_CLONE_MS = 3_600_000;

type Repository = NonNullable<DeclaredWorkspace['git']>;

/** Clones a workspace that is missing or empty, all or nothing. One that holds anything is never touched, but must not be a clone of another repository. */
export async function cloneWorkspace(context: GateContext): Promise<GateHold | undefined> {
  const { site, specStatus: spec, onRender } = context;
  const { git, text = '' } = spec.agent.workspace ?? {};
  if (!git) return undefined;
  const { workspace, environment, specFolder } = renderSubject(site, spec.agent, spec.path);
  const hold = (message: string): GateHold => ({ code: 'not-cloned', message: withoutPasswords(message) });
  try {
    if (!isVacant(workspace)) {
      const [other] = await otherRemotes(workspace, git.url, specFolder, environment);
      if (other === undefined) return undefined;
      const accept = shellCommand('git', '-C', workspace, 'remote', 'add', 'declared', git.url);
      return hold(
        `${workspace} is a clone of ${toPlainLine(other, 500)}, not of ${git.url}; move it away or, to work in it all the same: ${accept}`,
      );
    }
    if (lacksVariableIn([text], environment))
      return { ...hold(`its workspace ${text} names a variable that is not set`), lacksVariable: true };
    if (onRender === null)
      return { ...hold(`${workspace} is yet to be cloned from ${git.url}`), endsAtLaunch: true };
    await whileSpecStands(spec, (signal, checkSpec) =>
      clone(git, workspace, { cwd: specFolder, environment, signal, checkSpec }),
    );
    onRender('note', withoutPasswords(`cloned ${git.url} into ${workspace}`));
    return undefined;
  } catch (error) {
    return hold(`${git.url} cannot be cloned into ${workspace}: ${messageOf(error)}`);
  }
}

function isVacant(folder: string): boolean {
  return listFolder(folder).length === 0;
}

function withoutPasswords(text: string): string {
  return text.replace(/(\bhttps?:\/\/)[^/\s]*@/gi, '$1');
}

async function clone(
  { url, branch }: Repository,
  workspace: string,
  {
    cwd,
    environment,
    signal,
    checkSpec,
  }: { cwd: string; environment: Environment; signal: AbortSignal; checkSpec: () => void },
): Promise<void> {
  const parent = dirname(workspace);
  makeFolder(parent);
  removeAbandoned(parent);
  const staged = join(parent, temporaryName());
  // git would leave it to the umask.
  makeFolder(staged);
  const words = ['clone', '--quiet', ...(branch === null ? [] : [`--branch=${branch}`]), '--', url, staged];
  try {
    const { code, stderr, cause } = await tryGit(cwd, words, {
      asAgent: environment,
      timeoutMs: LONGEST_CLONE_MS,
      signal,
    });
    checkSpec();
    signal.throwIfAborted();
    if (code !== 0) throw new Error(toPlainLine(stderr, 500) || cause);
    // It replaces an empty folder, and no other: whoever has filled that meanwhile has won.
    tolerate(['ENOTEMPTY', 'EEXIST'], () => fs.renameSync(staged, workspace));
    syncFolder(parent);
  } finally {
    bestEffort(() => removeStaged(staged));
  }
}

/** What a supervisor that was killed during a clone has left. */
function removeAbandoned(folder: string): void {
  for (const name of listFolder(folder)) {
    const pid = writerOfTemporary(name);
    if (pid !== undefined && !readStat(pid)) bestEffort(() => removeStaged(join(folder, name)));
  }
}

/** The remotes of a checkout that has some, and none for `url`. A relative `url` starts at `specFolder`. */
async function otherRemotes(
  checkout: string,
  url: string,
  specFolder: string,
  environment: Environment,
): Promise<string[]> {
  if (findRepository(join(checkout, '.git')) !== checkout) return [];
  // Unlike `git remote`, this gives each URL as it was typed, before any `insteadOf`.
  const settings = await runGit(checkout, ['config', '--local', '--null', '--list'], environment);
  const remotes = settings
    .split('\0')
    .flatMap((setting) => /^remote\..+\.url\n(.*)$/.exec(setting)?.[1] ?? []);
  const wanted = repositoryOf(url, specFolder);
  return remotes.some((remote) => repositoryOf(remote, checkout) === wanted) ? [] : remotes;
}

/** One text for the ways to name a repository: by ssh or https, as any user, with or without `.git`. */
function repositoryOf(url: string, folder: string): string {
  const trim = (path: string): string => path.replace(/\/*(\.git)?\/*$/, '');
  const [, host, path = ''] =
    /^(?!file:)[\w+.-]+:\/\/(?:[^/]*@)?([^/]*?)(?::\d+)?\/(.*)$/.exec(url) ??
    /^(?!file:)(?:[^/:]*@)?([^/:]+):\/?(.*)$/.exec(url) ??
    [];
  if (host !== undefined) return `${host}:${trim(path)}`.toLowerCase();
  const local = resolve(folder, url.replace(/^file:\/\//, ''));
  return trim(tolerate(['ENOENT', 'ENOTDIR', 'EACCES'], () => fs.realpathSync.native(local)) ?? local);
}
