import { once } from 'node:events';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import * as v from 'valibot';
import type { WebSocket } from 'ws';
import { TenureError } from '../../../base/errors.js';
import { asShape, parseJsonObject, type Shape } from '../../../base/json.js';
import { toFailure } from '../../../base/result.js';
import { type Order, SIZE, VIEWER_INPUT } from '../worker/order.js';
import { refuseIfReadOnly } from './door.js';
import type { FleetOnDemand, LiveFleet } from './live-fleet.js';
import { Refusal, SCHEMA } from './refusal.js';
import { aimOf, LIMITS, type Settings } from './settings.js';
import { eventSink, type Sink, socketSink } from './sinks.js';
import type { Visits } from './visits.js';
import { Worker } from './workers.js';

const DEFAULT_ENTRIES = 200;
const MOST_BACKLOG_BYTES = 2 * LIMITS.socketMessageBytes;

const COUNT = v.pipe(v.string(), v.regex(/^\d{1,9}$/), v.toNumber());
const QUERIES = {
  fleet: v.strictObject({}),
  events: v.strictObject({ agent: v.optional(v.string()), lines: v.optional(COUNT) }),
  transcript: v.strictObject({ id: v.string(), last: v.optional(COUNT) }),
  screen: v.strictObject({ launch: v.string(), columns: COUNT, rows: COUNT }),
  terminal: v.strictObject({ task: v.string(), columns: COUNT, rows: COUNT }),
};

/** `socket` is there if the client came by WebSocket. */
type Stream = (sink: Sink, socket?: WebSocket) => Promise<void>;

function check<T>(shape: Shape<T>, value: unknown): T {
  const { success, output, issues } = v.safeParse(shape, value);
  if (success) return output;
  throw new Refusal(400, 'usage', `The parameter ${v.getDotPath(issues[0])} is missing, unknown or wrong.`);
}

/** Each is a `GET` that gives server-sent events, or a WebSocket with the same messages. */
export function addStreams(
  app: FastifyInstance,
  { context }: Settings,
  visits: Visits,
  fleets: FleetOnDemand,
): void {
  /** `prepare` may refuse, which the client gets as a plain answer before any stream begins. */
  function add(name: keyof typeof QUERIES, prepare: (request: FastifyRequest) => Stream): void {
    const run = async (request: FastifyRequest, sink: Sink, socket?: WebSocket): Promise<void> => {
      const fail = (error: unknown): void => {
        void sink.send({ type: 'end', failure: toFailure(SCHEMA, error) });
        sink.end();
      };
      try {
        const { revoked, end } = visits.begin(request.caller, 'stream');
        revoked.addEventListener('abort', () => fail(revoked.reason));
        await prepare(request)(sink, socket).finally(end);
        sink.end();
      } catch (error) {
        fail(error);
      }
    };
    app.route({
      method: 'GET',
      url: `/api/${name}`,
      exposeHeadRoute: false,
      preHandler: (request, _, done) => (prepare(request), done()),
      handler: (request, reply) => void run(request, eventSink(reply)),
      wsHandler: (socket, request) => run(request, socketSink(socket), socket),
    });
  }

  const fromWorker =
    (order: Order): Stream =>
    (sink, socket) => {
      const worker = new Worker(order, context, sink.closed);
      if (order.type === 'terminal') socket?.on('message', (bytes: Buffer) => passInput(bytes, worker, sink));
      return worker.stream((line) => sink.send(line));
    };

  add(
    'fleet',
    ({ query }) => (check(QUERIES.fleet, query), (sink) => fleets.use((fleet) => fleet.tell(sink))),
  );
  if (!context.isCluster)
    add('events', ({ query }) =>
      fromWorker({ type: 'events', options: { ...check(QUERIES.events, query), ...aimOf(context) } }),
    );
  add('transcript', ({ query }) => {
    const { id, last = DEFAULT_ENTRIES } = check(QUERIES.transcript, query);
    return fromWorker({ type: 'transcript', options: { id, ...aimOf(context) }, last });
  });
  add('screen', ({ query }) => {
    const { launch, ...sides } = check(QUERIES.screen, query);
    const size = check(SIZE, sides);
    return (sink) => fleets.use((fleet) => showScreen(fleet, launch, size, sink));
  });
  add('terminal', ({ query, caller, ws }) => {
    refuseIfReadOnly(caller);
    if (!ws) throw new Refusal(400, 'usage', 'This needs a WebSocket.');
    const { task, ...sides } = check(QUERIES.terminal, query);
    return fromWorker({ type: 'terminal', options: { task, ...aimOf(context) }, size: check(SIZE, sides) });
  });
}

function passInput(bytes: Buffer, worker: Worker, sink: Sink): void {
  const input = asShape(VIEWER_INPUT, parseJsonObject(bytes.toString()));
  if (!input || worker.backlogBytes > MOST_BACKLOG_BYTES) sink.drop();
  else if (!sink.closed.aborted) worker.send(input);
}

/** The program notices nothing of this: it is neither resized nor woken. */
async function showScreen(
  { source }: LiveFleet,
  launch: string,
  size: v.InferOutput<typeof SIZE>,
  sink: Sink,
): Promise<void> {
  const terminal = source.rows.flatMap(({ terminals }) => terminals).find(({ tag }) => tag === launch);
  if (!terminal) throw new TenureError('not-running', 'That launch has ended.');
  const watch = source.watchTerminal(terminal, size, {
    output(bytes, isRepaint) {
      // It gets a fresh screen when it connects again.
      if (sink.backlogBytes > MOST_BACKLOG_BYTES) sink.drop();
      else void sink.send({ type: 'output', base64: bytes.toString('base64'), isRepaint });
    },
    problem: (message) => void sink.send({ type: 'problem', message }),
  });
  if (!sink.closed.aborted) await once(sink.closed, 'abort');
  watch.close();
}
