import { join } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { bestEffort } from '../../../base/errors.js';
import { lstatIfPresent, pathsIn } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { orAborted } from '../../../base/time.js';
import { removeStaged } from '../../../platform/remove-tree.js';
import type { Offer } from '../offers.js';
import type { Order } from '../worker/order.js';
import { refuseIfReadOnly } from './door.js';
import { folderForNew } from './projects.js';
import { Refusal } from './refusal.js';
import { aimOf, LIMITS, type Settings } from './settings.js';
import type { Visits } from './visits.js';
import { Worker } from './workers.js';

/** So `curl --fail` fails exactly where the command would. */
export const STATUS_BY_EXIT_CODE: Record<number, number> = { 0: 200, 1: 422, 2: 400, 3: 409, 4: 409, 5: 409 };

/** `POST /api/<operation>` for each operation that is offered. */
export function addCalls(app: FastifyInstance, settings: Settings, visits: Visits): void {
  const { context, offers, place } = settings;

  async function answer(
    order: Order,
    request: FastifyRequest,
    reply: FastifyReply,
    cwd?: string,
  ): Promise<Buffer> {
    const { revoked, end } = visits.begin(request.caller, 'call');
    const left = new AbortController();
    reply.raw.on('close', () => left.abort());
    if (request.socket.destroyed) left.abort();
    const run = async (): ReturnType<Worker['answer']> =>
      new Worker(order, context, left.signal, cwd).answer();
    const { document, exitCode } = await orAborted(run().finally(end), revoked).catch((error) => {
      revoked.throwIfAborted();
      throw error;
    });
    reply.raw.setTimeout(LIMITS.readMs);
    reply
      .code(STATUS_BY_EXIT_CODE[exitCode] ?? 500)
      .type('application/json')
      .header('tenure-exit-code', exitCode);
    return document;
  }

  function recordOf({ headers }: FastifyRequest): string | undefined {
    const key = headers['idempotency-key'];
    if (key === '') throw new Refusal(400, 'usage', 'The Idempotency-Key is empty.');
    return key === undefined ? undefined : join(place.calls, sha256(String(key)));
  }

  for (const offer of offers)
    app.post<{ Querystring: { project?: unknown } }>(`/api/${offer.name}`, (request, reply) => {
      if (offer.effect === 'writes') refuseIfReadOnly(request.caller);
      const { project, ...strangers } = request.query;
      if (Object.keys(strangers).length > 0 || (project !== undefined && offer.command !== 'new'))
        throw new Refusal(400, 'usage', 'Options go into the body, as a JSON object.');
      const options = { ...checkNames(offer, request.body), ...(offer.needsSite && aimOf(context)) };
      const cwd = offer.command === 'new' ? folderForNew(context, project) : undefined;
      return answer(
        { type: 'call', command: offer.command, options, record: recordOf(request) },
        request,
        reply,
        cwd,
      );
    });

  app.post('/api/settle', (request, reply) => {
    refuseIfReadOnly(request.caller);
    const record = recordOf(request);
    if (record === undefined) throw new Refusal(400, 'usage', 'Send the Idempotency-Key of the call.');
    return answer({ type: 'settle', record }, request, reply);
  });

  const sweep = (): void => bestEffort(() => forgetOldCalls(place.calls));
  const timer = setInterval(sweep, 3_600_000).unref();
  app.addHook('onClose', () => clearInterval(timer));
  sweep();
}

/** The operation checks the values. */
function checkNames({ name, fields }: Offer, body: unknown = {}): object {
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw new Refusal(400, 'usage', 'The body must be a JSON object.');
  const stranger = Object.keys(body).find((key) => !Object.hasOwn(fields, key));
  if (stranger === undefined) return body;
  const known = Object.keys(fields).join(', ') || 'none';
  const cause = `${name} has no option ${JSON.stringify(stranger.slice(0, 100))} over HTTP`;
  throw new Refusal(400, 'usage', `${cause}. It takes ${known}.`);
}

function forgetOldCalls(folder: string): void {
  for (const path of pathsIn(folder))
    if ((lstatIfPresent(path)?.mtimeMs ?? Infinity) < Date.now() - LIMITS.callKeptMs) removeStaged(path);
}
