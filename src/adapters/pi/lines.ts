import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { firstLines } from '../program-files.js';
import { linesOf } from '../transcript-file.js';

/* A session file has a heading, and then the entries of a tree. The last one is the leaf from which Pi goes on. */

const HEADING_BYTES = 64 * 1024;
const HEADING = v.object({
  type: v.literal('session'),
  id: v.string(),
  timestamp: v.string(),
  cwd: v.string(),
  parentSession: v.optional(v.string()),
});
const LINK = v.object({ id: v.string(), parentId: v.nullable(v.string()) });

/** An entry of tenure's extension. */
export const MARK = v.object({
  type: v.literal('custom'),
  customType: v.literal('tenure'),
  timestamp: v.string(),
  data: v.object({ event: v.string(), setting: v.optional(v.string()), value: v.optional(v.string()) }),
});

type Line = Record<string, unknown>;

export function readHeading(transcript: string): v.InferOutput<typeof HEADING> | undefined {
  return asShape(HEADING, parseJsonObject(firstLines(transcript, HEADING_BYTES)[0] ?? ''));
}

export function* entriesOf(transcript: string): Generator<Line> {
  for (const bytes of linesOf(transcript)) {
    const line = parseJsonObject(bytes.toString());
    if (line) yield line;
  }
}

/** Tells the entries that do not lead to the leaf. Those that are added later do. */
export function findUndone(transcript: string): (line: Line) => boolean {
  const parents = new Map<unknown, string | null>();
  let leaf: string | null | undefined;
  for (const line of entriesOf(transcript)) {
    if (!v.is(LINK, line)) continue;
    parents.set(line.id, line.parentId);
    leaf = line.id;
  }
  while (typeof leaf === 'string') {
    const parent = parents.get(leaf);
    parents.delete(leaf);
    leaf = parent;
  }
  return ({ id }) => parents.has(id);
}
