import fs from 'node:fs';
import type { Socket } from 'node:net';
import { asShape, parseJsonObject, type Shape } from '../../base/json.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import type { TaskKind } from '../../spec/types.js';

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

export function socketName(kind: TaskKind, keeperTag: string): string {
  return `${kind}-${keeperTag}.sock`;
}

export function parseSocketName(name: string): { kind: TaskKind; keeperTag: string } | undefined {
  const match = /^(pty|exec)-(8\d{18})\.sock$/.exec(name);
  return match ? { kind: match[1] as TaskKind, keeperTag: match[2] ?? '' } : undefined;
}

/** Node silently cuts a socket path at 107 bytes, so sockets are reached through an open folder. */
export function shortSocketPath(site: Site, name: string): { path: string; release: () => void } {
  const fd = fs.openSync(hostPath(site, 'keepers'), 'r');
  return { path: `/proc/self/fd/${fd}/${name}`, release: () => fs.closeSync(fd) };
}
