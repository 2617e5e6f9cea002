import { createRequire } from 'node:module';
import { builtFile } from '../base/build-info.js';
import type { SiteOptions } from '../catalog/site.js';
import type * as Api from './api.js';

export function loadCluster(): typeof Api {
  return createRequire(import.meta.url)(builtFile('cluster.cjs')) as typeof Api;
}

/** Undefined, and nothing is loaded, unless the options ask for a cluster. */
export function clusterOf({ cluster }: SiteOptions): typeof Api | undefined {
  return cluster ? loadCluster() : undefined;
}
