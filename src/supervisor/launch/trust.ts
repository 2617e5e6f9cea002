import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { requireAbility } from '../../adapters/abilities.js';
import type { TrustRules } from '../../adapters/adapter.js';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { errnoOf, ifPresent, messageOf, TenureError } from '../../base/errors.js';
import { lstatIfPresent, makeFolder, replaceFile } from '../../base/files.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import type { Environment } from '../../spec/expand.js';
import { findRepository } from '../render/git.js';
import { Git } from '../worktree/git.js';
import { adminFolderOf, repositoryOf } from '../worktree/repository.js';
import type { GateContext, Unadapted } from './context.js';

const LOCK_PATIENCE_MS = 15_000;

/** Carries out `trust #true`. If that fails, the launch goes on, and the program asks a person. */
export async function trustAtLaunch(
  { specStatus: { agent }, onRender }: GateContext,
  { task, program, environment, cwd }: Unadapted,
): Promise<void> {
  const call = agent.trust && onRender && recognise(program, task.adapter, environment, task.profiles);
  if (!call) return;
  try {
    await recordTrust(call, cwd, environment, new AbortController().signal);
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
    onRender('note', `its folder is not recorded as trusted: ${messageOf(error)}`);
  }
}

/** Records a folder as trusted in the user's own settings for a program, and gives that file's path; null if it never asks. */
export async function recordTrust(
  { adapter, args, assignments }: AgentCall,
  folder: string,
  environment: Environment,
  signal: AbortSignal,
): Promise<string | null> {
  requireAbility(adapter, 'trust');
  const { trust } = adapter;
  if (!trust) return null;
  const named = trust.file(new Map([...environment, ...assignments]), args);
  const real = fs.realpathSync.native(folder);
  const repository =
    trust.ofWorktree === 'worktree'
      ? undefined
      : await repositoryOfLinked(real, new Git(environment, signal));
  const main = repository && basename(repository) === '.git' ? dirname(repository) : undefined;
  // So one entry serves all of a project's agents, and none is left for a worktree that has gone.
  const trusted = main ?? (trust.ofWorktree === 'git-folder' ? repository : undefined) ?? real;
  try {
    if (!(await editFor(trust, named, trusted))) return named;
    makeFolder(dirname(named));
    const release = await lockSettings(named, signal);
    await editFor(trust, named, trusted)
      .then((write) => write?.())
      .finally(() => Promise.allSettled([release()]));
    return named;
  } catch (error) {
    if (!(error instanceof SyntaxError) && errnoOf(error) === undefined) throw error;
    throw new TenureError(
      'io',
      `${named} was left as it is: ${messageOf(error)}. Fix that, or do without trust and answer the program's dialog.`,
    );
  }
}

/** The git folder, if `folder` is in a linked worktree. The programs keep one answer for all of its worktrees. */
async function repositoryOfLinked(folder: string, git: Git): Promise<string | undefined> {
  const checkout = findRepository(join(folder, '.git'));
  if (checkout === undefined || !lstatIfPresent(join(checkout, '.git'))?.isFile()) return undefined;
  const repository = await repositoryOf(git, checkout);
  return adminFolderOf(repository, checkout) === undefined ? undefined : repository;
}

/** Gives the write that is needed, if any. */
async function editFor(trust: TrustRules, named: string, folder: string): Promise<(() => void) | undefined> {
  // People keep these files in a dotfiles repository, behind a symlink.
  const path = lstatIfPresent(named) ? fs.realpathSync.native(named) : named;
  const before = ifPresent(() => fs.readFileSync(path));
  if (before && !isUtf8(before)) throw new SyntaxError('it is not UTF-8');
  const after = await trust.add(before?.toString(), folder);
  const mode = before ? fs.statSync(path).mode & 0o777 : 0o600;
  return after === before?.toString() ? undefined : () => replaceFile(path, after, { durable: true, mode });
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
