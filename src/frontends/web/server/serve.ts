// The entry of a bundle that only `tenure serve` loads. Elsewhere, reach it through ../operation.ts.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { errnoOf, TenureError } from '../../../base/errors.js';
import { asResult, type Failure } from '../../../base/result.js';
import { announceServer } from '../../../catalog/servers.js';
import { DEFAULT_PORT, type SERVE_FIELDS } from '../../../operations/service/serve-fields.js';
import type { Values } from '../../../operations/table/fields.js';
import { makeLink, type SignInLink } from '../access/codes.js';
import { buildApp } from './app.js';
import type { Served } from './settings.js';

export interface Listening {
  /** On this machine. */
  localUrl: string;
  /** The one that links name: the public one, if there is one. */
  url: string;
  signIn: SignInLink | null;
}

export interface ServeClosed {
  schema: 'tenure.serve.v1';
  status: 'closed';
}

export type ServeResult = ServeClosed | Failure<'tenure.serve.v1'>;

/** Serves until the signal aborts. */
export function serve(
  input: Values<typeof SERVE_FIELDS> & { noLink?: boolean | undefined },
  served: Served,
  onListening?: (listening: Listening) => unknown,
): Promise<ServeResult> {
  return asResult('tenure.serve.v1', async () => {
    const { port = DEFAULT_PORT, readOnly: isReadOnly = false, publicUrl, noLink } = input;
    const { context, place } = served;
    const front = publicUrl === undefined ? undefined : new URL(publicUrl);
    const app = await buildApp({ ...served, isReadOnly, front });
    let withdraw = (): void => undefined;
    try {
      await app.listen({ host: '127.0.0.1', port }).catch((error) => {
        if (errnoOf(error) !== 'EADDRINUSE') throw error;
        throw new TenureError(
          'in-use',
          `Port ${port} is taken. If tenure serves there already, serve link signs a browser in. Else choose another with --port.`,
        );
      });
      const localUrl = `http://127.0.0.1:${(app.server.address() as AddressInfo).port}`;
      const server = { url: front?.origin ?? localUrl, isReadOnly };
      withdraw = announceServer(place.servers, server);
      onListening?.({ localUrl, url: server.url, signIn: noLink ? null : makeLink(place.codes, server) });
      if (!context.signal.aborted) await once(context.signal, 'abort');
      return { status: 'closed' as const };
    } finally {
      withdraw();
      await app.close();
    }
  });
}
