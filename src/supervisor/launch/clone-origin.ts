import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { tolerate } from '../../base/errors.js';
import type { Environment } from '../../spec/expand.js';
import { findRepository, runGit } from '../render/git.js';

/** The remotes of a checkout that has some, and none for `url`. A relative `url` starts at `specFolder`. */
export async function otherRemotes(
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
