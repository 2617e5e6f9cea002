/** Safest first, which is the order of removal: tenure's own files, then what lies in the user's folders. */
export const KINDS = ['staging', 'plugin-generation', 'log', 'generated-artifact', 'worktree'] as const;

export type Kind = (typeof KINDS)[number];
