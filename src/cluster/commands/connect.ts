import type { Context } from '../../operations/table/operation.js';
import { Nomad } from '../nomad/http.js';
import { readSettings } from '../nomad/settings.js';

export function connect({ environment, signal }: Pick<Context, 'environment' | 'signal'>): Nomad {
  return new Nomad(readSettings(environment), signal);
}

/** What stands for the catalog in a result. */
export function nameOf({ settings }: Nomad): string {
  return `${settings.label}?namespace=${settings.query.namespace}`;
}
