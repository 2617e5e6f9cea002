import type { Kind } from './kinds.js';
import type { Owner } from './owner.js';
import { generatedArtifacts } from './owners/generated-artifact.js';
import { logs } from './owners/log.js';
import { pluginGenerations } from './owners/plugin-generation.js';
import { staging } from './owners/staging.js';
import { worktrees } from './owners/worktree.js';

/** A kind without an owner does not compile. */
export const OWNERS: Record<Kind, Owner> = {
  staging,
  'plugin-generation': pluginGenerations,
  log: logs,
  'generated-artifact': generatedArtifacts,
  worktree: worktrees,
};
