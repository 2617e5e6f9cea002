import type { Socket } from 'node:net';
import { asShape, parseJsonObject, type Shape } from './json.js';

const MAX_MESSAGE_LENGTH = 32 * 1024 * 1024;

/** JSON lines over a socket. */
export class Channel<Incoming, Outgoing> {
  constructor(
    readonly socket: Socket,
    shape: Shape<Incoming>,
    onMessage: (message: Incoming) => void,
    /** The other end may be a later release. */
    onUnknown: (message: Record<string, unknown>) => void = () => undefined,
  ) {
    let pending = '';
    socket.setEncoding('utf8');
    // 'close' follows every error, and both ends handle that.
    socket.on('error', () => socket.destroy());
    socket.on('data', (text: string) => {
      const lines = text.split('\n');
      lines[0] = pending + lines[0];
      pending = lines.pop() ?? '';
      if (pending.length > MAX_MESSAGE_LENGTH) socket.destroy();
      for (const line of lines) {
        const value = parseJsonObject(line);
        const message = value && asShape(shape, value);
        if (message) onMessage(message);
        else if (value) onUnknown(value);
        else socket.destroy();
      }
    });
  }

  send(message: Outgoing): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
  }
}
