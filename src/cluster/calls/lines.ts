import { parseJsonObject } from '../../base/json.js';
import { LineSplitter } from '../../base/lines.js';
import type { Version } from '../store/entry.js';

/* A call is JSON lines on the standard streams of `tenure cluster-node call`. After the greeting, which every release
   must keep, both ends are known to be one version. */

export const BEAT_MS = 1000;
/** An end that sends nothing for this long is silent, whatever Nomad says of it. */
export const SILENCE_MS = 10_000;

export type FromNode =
  | { type: 'hello'; version: string }
  | { type: 'beat' }
  | { type: 'reread' }
  | { type: 'event'; event: unknown }
  | { type: 'result'; result: unknown }
  | { type: 'failure'; code: string; message: string };

export type ToNode =
  | { type: 'call'; operation: string; options: unknown; version: Version | null }
  | { type: 'version'; version: Version | null }
  | { type: 'input'; input: unknown }
  | { type: 'beat' }
  | { type: 'abort' };

export function toLine(message: FromNode | ToNode): Buffer {
  // JSON has no infinity, and a count or a timeout may be that.
  return Buffer.from(
    `${JSON.stringify(message, (_, value: unknown) => (value === Infinity ? Number.MAX_VALUE : value))}\n`,
  );
}

/** Gives the function to feed. It passes over what is not JSON, such as a word from a wrapper script. */
export function lineReader<Message>(onMessage: (message: Message) => void): (bytes: Buffer) => void {
  const lines = new LineSplitter();
  return (bytes) => {
    for (const line of lines.split(bytes)) {
      const message = parseJsonObject(line.toString());
      if (message) onMessage(message as Message);
    }
  };
}
