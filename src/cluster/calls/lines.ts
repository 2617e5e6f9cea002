import * as v from 'valibot';
import { BUILD } from '../../base/build-info.js';
import type { ErrorCode } from '../../base/errors.js';
import { asShape, byType, openChoice, parseJsonObject, type Shape } from '../../base/json.js';
import { LineSplitter } from '../../base/lines.js';
import { toPlainLine } from '../../base/text.js';
import { VERSION } from '../store/entry.js';

/* A call is JSON lines on the standard streams of `tenure cluster-node call`. After the greeting, which every release
   must keep, both ends are known to have one protocol. */

export const BEAT_MS = 1000;
/** An end that sends nothing for this long is silent, whatever Nomad says of it. */
export const SILENCE_MS = 10_000;

const OBJECT = v.custom<object>((value) => value instanceof Object);

export const FROM_NODE = byType([
  v.object({ type: v.literal('hello'), version: v.string(), protocol: v.optional(v.string()) }),
  v.object({ type: v.literal('beat') }),
  v.object({ type: v.literal('reread') }),
  v.object({ type: v.literal('event'), event: v.unknown() }),
  v.object({ type: v.literal('result'), result: OBJECT }),
  v.object({ type: v.literal('failure'), code: openChoice<ErrorCode>(), message: v.string() }),
]);
export type FromNode = v.InferOutput<typeof FROM_NODE>;

export const TO_NODE = byType([
  v.object({
    type: v.literal('call'),
    protocol: v.literal(BUILD.clusterProtocol),
    operation: v.string(),
    options: OBJECT,
    version: v.nullable(VERSION),
  }),
  v.object({ type: v.literal('version'), version: v.nullable(VERSION) }),
  v.object({ type: v.literal('input'), input: v.unknown() }),
  v.object({ type: v.literal('beat') }),
  v.object({ type: v.literal('abort') }),
]);
export type ToNode = v.InferOutput<typeof TO_NODE>;

export function toLine(message: FromNode | ToNode): Buffer {
  // JSON has no infinity, and a count or a timeout may be that.
  return Buffer.from(
    `${JSON.stringify(message, (_, value: unknown) => (value === Infinity ? Number.MAX_VALUE : value))}\n`,
  );
}

/** Gives the function to feed. It passes over a line that has no type, such as a word from a wrapper script. */
export function lineReader<Message>(
  shape: Shape<Message>,
  onMessage: (message: Message) => void,
  onMisfit: (what: string) => void,
): (bytes: Buffer) => void {
  const lines = new LineSplitter();
  return (bytes) => {
    for (const line of lines.split(bytes)) {
      const found = parseJsonObject(line.toString());
      if (typeof found?.type !== 'string') continue;
      const message = asShape(shape, found);
      if (message) onMessage(message);
      else onMisfit(`a message of the type ${toPlainLine(found.type, 20)} that does not fit the protocol`);
    }
  };
}

/** Two builds of one version may differ. */
export function describeBuild(
  version = BUILD.version,
  protocol: string | null = BUILD.clusterProtocol,
): string {
  return `tenure ${version}${protocol === null ? '' : ` (protocol ${protocol})`}`;
}
