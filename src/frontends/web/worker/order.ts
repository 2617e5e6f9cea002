import * as v from 'valibot';

/* What the server sends a worker, a JSON line each: first its order, and then a terminal's keys and sizes. */

const SIDE = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(1000));
export const SIZE = v.object({ columns: SIDE, rows: SIDE });
export const VIEWER_INPUT = v.union([v.object({ base64: v.string() }), v.object({ size: SIZE })]);

const OPTIONS = v.record(v.string(), v.unknown());

export const ORDER = v.variant('type', [
  // With `record`, which is a folder, it is made once at the most.
  v.object({
    type: v.literal('call'),
    command: v.string(),
    options: OPTIONS,
    record: v.optional(v.string()),
  }),
  v.object({ type: v.literal('settle'), record: v.string() }),
  v.object({ type: v.literal('events'), options: OPTIONS }),
  v.object({ type: v.literal('transcript'), options: OPTIONS, last: v.number() }),
  v.object({ type: v.literal('terminal'), options: OPTIONS, size: SIZE }),
]);
export type Order = v.InferOutput<typeof ORDER>;
