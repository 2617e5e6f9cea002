import { EventEmitter } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text as readAll } from 'node:stream/consumers';
import * as v from 'valibot';
import WebSocket from 'ws';
import { errnoOf, messageOf, type TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { toPlainLine } from '../../base/text.js';
import { BackOff, CROWDED, CUT_OFF } from './back-off.js';
import type { Nomad } from './http.js';

const FRAME_BYTES = 32 * 1024;
const MOST_ERROR_BYTES = 2000;

const STREAM = v.nullish(v.object({ data: v.nullish(v.string()) }));
const FRAME = v.object({ stdout: STREAM, stderr: STREAM, exited: v.nullish(v.boolean()) });

export interface ExecEnding {
  /** Whether the command itself ended, and not just the way to it. */
  hasExited: boolean;
  cause: string;
  refusal?: TenureError | undefined;
}

/** A command that runs in an allocation's task, as `nomad alloc exec` would run it. */
export class Exec extends EventEmitter<{ output: [Buffer]; end: [ExecEnding] }> {
  socket: WebSocket;
  private readonly backOff = new BackOff();
  private retry: NodeJS.Timeout | undefined;
  private errors = '';
  private hasEnded = false;

  constructor(nomad: Nomad, allocationId: string, task: string, argv: string[]) {
    super();
    const query = { task, tty: false, command: JSON.stringify(argv) };
    const options = nomad.optionsFor(`/v1/client/allocation/${allocationId}/exec`, query);
    const { socketPath, host, port, path } = options;
    const url = socketPath
      ? `ws+unix:${socketPath}:${path}`
      : `${nomad.settings.isSecure ? 'wss' : 'ws'}://${host?.includes(':') ? `[${host}]` : host}:${port}${path}`;
    const connect = (): WebSocket => {
      // Without compression a frame leaves at once, even as the process ends.
      const socket = new WebSocket(url, { ...options, perMessageDeflate: false });
      let isOver = false;
      const fail = (status: number, cause: string, isTurnedAway = status === CROWDED): void => {
        if (isOver || this.hasEnded) return;
        isOver = true;
        const delayMs = isTurnedAway ? this.backOff.nextDelayMs() : undefined;
        if (delayMs === undefined)
          return this.end({ hasExited: false, cause, refusal: nomad.refusalIn(status, cause, 'alloc exec') });
        socket.terminate();
        this.retry = setTimeout(() => (this.socket = connect()), delayMs);
      };
      let hasOpened = false;
      return socket
        .on('open', () => (hasOpened = true))
        .on('message', (data: Buffer) => this.take(data))
        .on('error', (error) =>
          fail(0, messageOf(error), !hasOpened && CUT_OFF.includes(errnoOf(error) ?? '')),
        )
        .on('close', (_, reason) => fail(500, reason.toString() || 'the connection was closed'))
        .on('unexpected-response', (_, response: IncomingMessage) => {
          void readAll(response)
            .catch(messageOf)
            .then((text) => fail(response.statusCode ?? 0, text));
        });
    };
    this.socket = connect();
  }

  /** Only once there has been output, since nothing is queued. */
  write(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at += FRAME_BYTES)
      this.sendFrame({ stdin: { data: bytes.toString('base64', at, at + FRAME_BYTES) } });
  }

  close(): void {
    this.hasEnded = true;
    clearTimeout(this.retry);
    // The end of the connection alone does not reach the command.
    this.sendFrame({ stdin: { close: true } });
    this.socket.terminate();
  }

  private sendFrame(frame: object): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  private take(data: Buffer): void {
    const { stdout, stderr, exited } = asShape(FRAME, parseJsonObject(data.toString())) ?? {};
    if (this.hasEnded) return;
    if (stdout?.data) this.emit('output', Buffer.from(stdout.data, 'base64'));
    if (stderr?.data && this.errors.length < MOST_ERROR_BYTES)
      this.errors += Buffer.from(stderr.data, 'base64').toString();
    if (exited) this.end({ hasExited: true, cause: this.errors || 'it exited without a word' });
  }

  private end(ending: ExecEnding): void {
    if (this.hasEnded) return;
    this.close();
    this.emit('end', { ...ending, cause: toPlainLine(ending.cause, 300) });
  }
}
