import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { linesOf } from '../transcript-file.js';

/** A line of a transcript. Subagents write to the same file, under their `agentId`. */
export const EVENT = v.object({
  type: v.string(),
  id: v.string(),
  timestamp: v.string(),
  agentId: v.optional(v.string()),
  data: v.record(v.string(), v.unknown()),
});
export type Event = v.InferOutput<typeof EVENT>;

export function* eventsIn(transcript: string, types: string[]): Generator<Event> {
  for (const bytes of linesOf(transcript)) {
    if (!types.some((type) => bytes.includes(`"${type}"`))) continue;
    const event = asShape(EVENT, parseJsonObject(bytes.toString()));
    if (event && types.includes(event.type)) yield event;
  }
}
