import { KINDS } from './kinds.js';
import { choice, count, duration, list, listener, text, toggle } from '../table/fields.js';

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
