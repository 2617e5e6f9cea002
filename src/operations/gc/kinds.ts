/** Safest first, which is the order of removal: tenure's own files, the user's folders, then other programs' stores. */
export const KINDS = [
  'staging',
  'plugin-generation',
  'log',
  'generated-artifact',
  'worktree',
  'cache',
  'docker-build-cache',
  'docker-image',
  'conversation',
] as const;

export type Kind = (typeof KINDS)[number];

/** The others are audited only if they are named. */
export const DEFAULT_KINDS: readonly Kind[] = [
  'staging',
  'plugin-generation',
  'log',
  'generated-artifact',
  'worktree',
];
