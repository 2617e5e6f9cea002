import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { linesOf } from '../transcript-file.js';

/*
 * Each line names the one before it. A rewind deletes nothing: the next prompt names an earlier line, and so starts a
 * branch. Tool calls that run side by side make branches too, but none that starts with a prompt.
 */

const LINE = v.object({
  type: v.string(),
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  /** A compaction has this in place of a parent. */
  logicalParentUuid: v.nullish(v.string()),
  isSidechain: v.optional(v.literal(false)),
});
const TOOL_RESULT = v.object({
  message: v.object({ content: v.looseTuple([v.object({ type: v.literal('tool_result') })]) }),
});

interface Link {
  parent: string | null;
  isPrompt: boolean;
  isCompaction: boolean;
}

export function findUndone(transcript: string): (line: Record<string, unknown>) => boolean {
  const links = new Map<string, Link>();
  let lastMessage: string | null = null;
  for (const bytes of linesOf(transcript)) {
    const json = parseJsonObject(bytes.toString());
    const line = asShape(LINE, json);
    if (!line) continue;
    links.set(line.uuid, {
      parent: line.parentUuid ?? line.logicalParentUuid ?? null,
      isPrompt: line.type === 'user' && !v.is(TOOL_RESULT, json),
      isCompaction: json?.subtype === 'compact_boundary',
    });
    if (line.type === 'user' || line.type === 'assistant') lastMessage = line.uuid;
  }

  // For each line that leads to the last message, the one that follows it.
  const successors = new Map<string | null, string>();
  for (let id = lastMessage; id !== null;) {
    const link = links.get(id);
    if (!link || successors.has(link.parent)) break;
    successors.set(link.parent, id);
    id = link.parent;
  }

  const undone = new Set<unknown>();
  for (const [id, { parent, isPrompt }] of links) {
    const successor = successors.get(parent) ?? id;
    // What was summarised was still said.
    const isReplaced = isPrompt && successor !== id && !links.get(successor)?.isCompaction;
    if (isReplaced || undone.has(parent)) undone.add(id);
  }
  return ({ uuid }) => undone.has(uuid);
}
