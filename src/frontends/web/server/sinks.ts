import type { FastifyReply } from 'fastify';
import type { WebSocket } from 'ws';
import type { StreamMessage } from '../messages.js';
import { LIMITS } from './settings.js';

const BEAT_EVERY_MS = 10_000;

/** What differs between a WebSocket and server-sent events. */
interface Transport {
  write(json: string, done: () => void): void;
  end(): void;
  destroy(): void;
}

/** One client's stream. A client that stops reading is dropped. */
export class Sink {
  /** What it has been sent and has yet to take. */
  backlogBytes = 0;
  private readonly over = new AbortController();
  private readonly waiting = new Set<() => void>();
  private readonly timer = setInterval(() => void this.send({ type: 'beat' }), BEAT_EVERY_MS);

  constructor(private readonly transport: Transport) {}

  get closed(): AbortSignal {
    return this.over.signal;
  }

  /** Resolves once the system has taken it, or the client has gone. A string is JSON already. */
  send(message: StreamMessage | string): Promise<void> {
    if (this.closed.aborted) return Promise.resolve();
    const json = typeof message === 'string' ? message : JSON.stringify(message);
    this.backlogBytes += json.length;
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.drop(), LIMITS.readMs);
      const done = (): void => {
        if (this.waiting.delete(done)) this.backlogBytes -= json.length;
        clearTimeout(timer);
        resolve();
      };
      this.waiting.add(done);
      this.transport.write(json, done);
    });
  }

  /** Nothing more is sent or taken, whether or not the client agrees. */
  end(): void {
    if (this.backlogBytes > LIMITS.socketMessageBytes) return this.drop();
    this.noteClosed();
    this.transport.end();
  }

  drop(): void {
    this.noteClosed();
    this.transport.destroy();
  }

  noteClosed(): void {
    clearInterval(this.timer);
    this.over.abort();
    for (const done of this.waiting) done();
  }
}

export function eventSink(reply: FastifyReply): Sink {
  const { raw } = reply.type('text/event-stream').header('x-accel-buffering', 'no').hijack();
  raw.writeHead(200, reply.getHeaders() as Record<string, string>).flushHeaders();
  const sink = new Sink({
    write: (json, done) => void raw.write(`data: ${json}\n\n`, done),
    end: () => void raw.setTimeout(LIMITS.readMs).end(),
    destroy: () => void raw.destroy(),
  });
  raw.on('close', () => sink.noteClosed());
  if (reply.request.socket.destroyed) sink.noteClosed();
  return sink;
}

export function socketSink(socket: WebSocket): Sink {
  const sink = new Sink({
    write: (json, done) => socket.send(json, done),
    end: () => socket.close(),
    destroy: () => socket.terminate(),
  });
  // A phone that has lost its network says nothing, and would keep a terminal at its size.
  const silence = setTimeout(() => sink.drop(), 3 * BEAT_EVERY_MS);
  const pings = setInterval(() => socket.ping(), BEAT_EVERY_MS);
  socket.on('pong', () => silence.refresh());
  socket.on('close', () => (clearTimeout(silence), clearInterval(pings), sink.noteClosed()));
  return sink;
}
