import type { Owner } from './owner.js';
import { caches } from './owners/cache.js';
import { conversations } from './owners/conversation.js';
import { discardedWork } from './owners/discarded-work.js';
import { dockerBuildCache } from './owners/docker-build-cache.js';
import { dockerImages } from './owners/docker-image.js';
import { generatedArtifacts } from './owners/generated-artifact.js';
import { logs } from './owners/log.js';
import { pluginGenerations } from './owners/plugin-generation.js';
import { staging } from './owners/staging.js';
import { worktrees } from './owners/worktree.js';
import type { Kind } from './scope.js';

/** A kind without an owner does not compile. */
export const OWNERS: Record<Kind, Owner> = {
  staging,
  'plugin-generation': pluginGenerations,
  log: logs,
  'discarded-work': discardedWork,
  'generated-artifact': generatedArtifacts,
  worktree: worktrees,
  cache: caches,
  'docker-build-cache': dockerBuildCache,
  'docker-image': dockerImages,
  conversation: conversations,
};
