import fs from 'node:fs';
import { resolve } from 'node:path';
import { TenureError, tolerate } from '../../base/errors.js';
import { DEFAULT_GRACE_MS } from '../../supervisor/plugins/layout.js';
import { findCheckout } from '../../supervisor/render/git.js';
import { choice, count, duration, list, listener, text, toggle, type Values } from '../table/fields.js';

/** Safest first, which is the order of removal: tenure's own files, the user's folders, then other programs' stores. */
export const KINDS = [
  'staging',
  'plugin-generation',
  'log',
  'discarded-work',
  'generated-artifact',
  'worktree',
  'cache',
  'docker-build-cache',
  'docker-image',
  'conversation',
] as const;

export type Kind = (typeof KINDS)[number];

/** The others are audited only if they are named. */
const DEFAULT_KINDS: readonly Kind[] = [
  'staging',
  'plugin-generation',
  'log',
  'discarded-work',
  'generated-artifact',
  'worktree',
];

export const SCOPE = {
  kinds: list(
    choice('KIND...', KINDS, 'Only these kinds; cache, docker-* and conversation are audited only if named', {
      flag: 'kind',
      greedy: true,
    }),
  ),
  graceMs: duration('How long it must have been superseded, retired or unused (default: 24h)'),
  repos: list(text('DIR', "Also this repository's other linked worktrees", { flag: 'repo' })),
  roots: list(text('DIR', 'Also the generated artifacts below this folder', { flag: 'root' })),
  maxDepth: count('How far below a root they may be (default: no limit)'),
  askRegistry: toggle('Send the names of tagged images to their registries, to learn if they can go'),
  acceptUnproven: toggle(
    'Also packages that cannot be checked for edits, and registrations of missing worktrees',
  ),
};

export const PROGRESS = { onProgress: listener<[activity: string]>('Told what is being worked on') };

/** What only the command that is running can allow. A manifest carries neither. */
export interface Consent {
  /** Lets the names of images go to their registries. */
  askRegistry?: boolean | undefined;
  /** Offers what can be neither shown to hold work nor shown not to. */
  acceptUnproven?: boolean | undefined;
}

/** How far an audit looks beyond what tenure launched into, and how long things must have rested. */
export interface Reach {
  graceMs: number;
  /** Real paths of repositories whose linked worktrees are judged. */
  repos: string[];
  /** Real paths of folders that are searched for generated artifacts. */
  roots: string[];
  /** How many folders below a root an artifact may be; null for any number. */
  maxDepth: number | null;
}

export function resolveScope(options: Values<typeof SCOPE>): Reach & { kinds: Kind[] } {
  const chosen: readonly Kind[] = options.kinds ?? DEFAULT_KINDS;
  const roots = [...new Set(options.roots?.map((root) => realFolder('--root', root)))];
  const repos = [...new Set(options.repos?.map((repo) => topOfRepository(realFolder('--repo', repo))))];
  const { graceMs = DEFAULT_GRACE_MS, maxDepth = null } = options;
  const refuse = (message: string): never => {
    throw new TenureError('usage', message);
  };
  if (roots.includes('/')) refuse('--root cannot be /. Name the folder that holds your projects.');
  if (maxDepth !== null && roots.length === 0) refuse('--max-depth needs --root.');
  if (maxDepth === 0) refuse('--max-depth must be at least 1, which is directly in the root.');
  if (roots.length > 0 && !chosen.includes('generated-artifact'))
    refuse('--root finds generated artifacts, so add generated-artifact to --kind.');
  if (repos.length > 0 && !chosen.includes('worktree'))
    refuse('--repo finds worktrees, so add worktree to --kind.');
  return { kinds: KINDS.filter((kind) => chosen.includes(kind)), graceMs, repos, roots, maxDepth };
}

/** The flags that give this reach again. */
export function scopeWords({ repos = [], roots = [], maxDepth = null }: Partial<Reach>): string[] {
  return [
    ...repos.flatMap((repo) => ['--repo', repo]),
    ...roots.flatMap((root) => ['--root', root]),
    ...(maxDepth === null ? [] : ['--max-depth', String(maxDepth)]),
  ];
}

function realFolder(flag: string, folder: string): string {
  // An unset shell variable must not stand for the working folder.
  if (folder === '') throw new TenureError('usage', `${flag} needs a folder.`);
  const real = tolerate(['ENOENT', 'ENOTDIR'], () => fs.realpathSync.native(resolve(folder)));
  if (real !== undefined && fs.statSync(real).isDirectory()) return real;
  throw new TenureError('not-found', `There is no folder ${folder}; check ${flag}.`);
}

function topOfRepository(folder: string): string {
  const names = fs.readdirSync(folder);
  const top = names.includes('HEAD') && names.includes('objects') ? folder : findCheckout(`${folder}/.git`);
  if (top !== undefined) return top;
  throw new TenureError('not-found', `${folder} is in no git repository; check --repo.`);
}
