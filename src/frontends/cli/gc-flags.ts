import type { AuditOptions } from '../../operations/gc/audit.js';
import { KINDS } from '../../operations/gc/kinds.js';
import type { Including } from './arguments.js';
import type { Flags } from './flags.js';
import { sayAside } from './output.js';

const PROGRESS_EVERY_MS = 2000;

export const SCOPE_FLAGS = {
  kind: {
    value: 'KIND...',
    describe: 'Only these kinds; cache, docker-* and conversation are audited only if named',
    greedy: true,
    choices: KINDS,
  },
  grace: {
    value: 'TIME',
    describe: 'How long it must have been superseded, retired or unused (default: 24h)',
  },
  repo: { value: 'DIR', describe: "Also this repository's other linked worktrees", repeats: true },
  root: { value: 'DIR', describe: 'Also the generated artifacts below this folder', repeats: true },
  'max-depth': { value: 'N', describe: 'How far below a root they may be (default: no limit)' },
  'ask-registry': {
    describe: 'Send the names of tagged images to their registries, to learn if they can go',
  },
  'accept-unproven': {
    describe: 'Also packages that cannot be checked for edits, and registrations of missing worktrees',
  },
} as const satisfies Flags;

/** Progress goes to stderr, and only once a run has lasted long enough to need it. */
export async function withScope<T>(
  args: Including<typeof SCOPE_FLAGS>,
  run: (options: AuditOptions) => Promise<T>,
): Promise<T> {
  const kinds = args.has('kind') ? KINDS.filter((kind) => args.list('kind').includes(kind)) : undefined;
  const graceMs = args.durationMs('grace');
  const reach = { repos: args.list('repo'), roots: args.list('root'), maxDepth: args.count('max-depth') };
  const consent = { askRegistry: args.has('ask-registry'), acceptUnproven: args.has('accept-unproven') };
  let activity = 'reading the catalog';
  let shownAtMs = performance.now();
  const onProgress = (news = activity): void => {
    activity = news;
    if (performance.now() - shownAtMs < PROGRESS_EVERY_MS) return;
    shownAtMs = performance.now();
    sayAside({ text: `gc: ${activity}`, colour: 'dim' });
  };
  // The timer is for one long step; many short ones never let it fire.
  const timer = setInterval(onProgress, PROGRESS_EVERY_MS / 4);
  try {
    return await run({ ...args.site, kinds, graceMs, ...reach, ...consent, onProgress });
  } finally {
    clearInterval(timer);
  }
}
