import { TenureError } from '../../base/errors.js';
import type { SiteOptions } from '../../catalog/site.js';
import type { Context } from '../../operations/table/operation.js';
import type { Plain } from '../node/handlers.js';
import { Nomad } from '../nomad/http.js';
import { readSettings, type Variables } from '../nomad/settings.js';

export function variablesOf({ cluster }: SiteOptions): Variables {
  return { ...process.env, ...(typeof cluster === 'object' && cluster) };
}

export function connect({ environment, signal }: Pick<Context, 'environment' | 'signal'>): Nomad {
  return new Nomad(readSettings(environment), signal);
}

// TEMPORARY
export function connectOld(options: SiteOptions, signal?: AbortSignal): Nomad {
  if (options.catalog !== undefined) throw new TenureError('usage', 'Give either --cluster or --catalog.');
  return new Nomad(readSettings(variablesOf(options)), signal);
}

/** What stands for the catalog in a result. */
export function nameOf({ settings }: Nomad): string {
  return `${settings.label}?namespace=${settings.query.namespace}`;
}

/** Leaves out what means nothing on a node. `cluster` may hold a token. */
export function plain<Options extends object>(options: Options): Plain<Options> {
  const travels = ([name, value]: [string, unknown]): boolean =>
    !['catalog', 'host', 'cluster', 'signal'].includes(name) && typeof value !== 'function';
  return Object.fromEntries(Object.entries(options).filter(travels)) as Plain<Options>;
}
