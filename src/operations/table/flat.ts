import type { Fields } from './fields.js';
import type { Context } from './operation.js';

/** TEMPORARY: the one options object that a function took before it had an input and a context. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export function flat(input: object, { site, isCluster, environment, signal, events }: Context<Fields>): any {
  return { ...(isCluster ? { host: site.host, cluster: environment } : site), ...input, ...events, signal };
}
