import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { linesOf } from '../transcript-file.js';

/*
 * A transcript is a log of changes. A message is written again whenever its calls change, `$set` changes the heading,
 * and `$patch` and `$rewindTo` change what the model will be sent.
 */

const PART = v.union([
  v.string(),
  v.object({ text: v.optional(v.string()), thought: v.optional(v.unknown()) }),
]);
const CONTENT = v.union([v.array(PART), PART]);
const CALL = v.object({
  id: v.string(),
  name: v.string(),
  args: v.optional(v.record(v.string(), v.unknown()), {}),
  status: v.string(),
});
export type Call = v.InferOutput<typeof CALL>;

export const MESSAGE = v.object({
  id: v.string(),
  timestamp: v.string(),
  type: v.string(),
  content: CONTENT,
  /** What was typed, if the model got something else. */
  displayContent: v.nullish(CONTENT),
  /** Only the model's own words have one. */
  model: v.optional(v.string()),
  toolCalls: v.optional(v.array(CALL)),
});
export type Message = v.InferOutput<typeof MESSAGE>;

const REMOVAL = v.object({ removeIds: v.array(v.string()) });
/** A resume drops a prompt that starts in one of these ways. */
export const NOT_RESUMED = /^\s*($|[/?]|<(session|hook)_context>)/;

export function textsOf(content: Message['content']): string[] {
  return [content]
    .flat()
    .flatMap((part) => (typeof part === 'string' ? part : part.thought ? [] : (part.text ?? [])));
}

export function* recordsOf(transcript: string): Generator<Record<string, unknown>> {
  for (const bytes of linesOf(transcript)) {
    const line = parseJsonObject(bytes.toString());
    if (line) yield line;
  }
}

/** Gemini CLI takes back a prompt that fails or is interrupted, and does not resume a conversation with nothing left. */
export function isResumable(transcript: string): boolean {
  const worthResuming = new Map<string, boolean>();
  for (const line of recordsOf(transcript)) {
    const message = asShape(MESSAGE, line);
    const isPrompt =
      message?.type === 'user' && !NOT_RESUMED.test(textsOf(message.content).join('') || 'a result');
    if (message) worthResuming.set(message.id, isPrompt || message.type === 'gemini');
    else if (typeof line.id === 'string') return true;
    const removed = asShape(REMOVAL, line.$patch)?.removeIds ?? idsFrom(line.$rewindTo, worthResuming.keys());
    for (const id of removed) worthResuming.delete(id);
  }
  return [...worthResuming.values()].includes(true);
}

/** What a person has rewound. A turn that the program takes back by itself is followed at once by a `$set`. */
export function findUndone(transcript: string): (line: Record<string, unknown>) => boolean {
  const ids = new Set<string>();
  const undone = new Set<unknown>();
  let target: unknown;
  const rewind = (): void => idsFrom(target, ids).forEach((id) => undone.add(id));
  for (const line of recordsOf(transcript)) {
    if (!line.$set) rewind();
    target = line.$rewindTo;
    if (typeof line.id === 'string') ids.add(line.id);
  }
  rewind();
  return ({ id }) => undone.has(id);
}

function idsFrom(first: unknown, ids: Iterable<string>): string[] {
  if (typeof first !== 'string') return [];
  const all = [...ids];
  return all.includes(first) ? all.slice(all.indexOf(first)) : [];
}
