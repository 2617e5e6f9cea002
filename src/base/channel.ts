import type { Socket } from 'node:net';
import { asShape, parseJsonObject, type Shape } from './json.js';
import { LineSplitter } from './lines.js';

const MOST_MESSAGE_BYTES = 32 * 1024 * 1024;

/** JSON lines over a socket. */
export class Channel<Incoming, Outgoing> {
  constructor(
    readonly socket: Socket,
    shape: Shape<Incoming>,
    onMessage: (message: Incoming) => void,
    /** The other end may be a later release. */
    onUnknown: (message: Record<string, unknown>) => void = () => undefined,
  ) {
    const lines = new LineSplitter();
    // 'close' follows every error, and both ends handle that.
    socket.on('error', () => socket.destroy());
    socket.on('data', (bytes: Buffer) => {
      for (const line of lines.split(bytes)) {
        const value = parseJsonObject(line.toString());
        const message = value && asShape(shape, value);
        if (message) onMessage(message);
        else if (value) onUnknown(value);
        else socket.destroy();
      }
      if (lines.unfinishedBytes > MOST_MESSAGE_BYTES) socket.destroy();
    });
  }

  send(message: Outgoing): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
  }
}
