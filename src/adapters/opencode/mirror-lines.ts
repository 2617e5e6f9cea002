import * as v from 'valibot';
import { COUNT } from '../usage.js';

/*
 * OpenCode keeps its conversations in SQLite, so tenure's plugin copies each into a file of JSON lines, its mirror.
 * `key` is the same whenever the same thing is copied. `message` is OpenCode's id, by which /undo takes lines back.
 */

const COMMON = { timestamp: v.string(), key: v.optional(v.string()), message: v.optional(v.string()) };

const FAILURE = v.object({
  name: v.string(),
  text: v.string(),
  status: v.optional(v.number()),
  isRetryable: v.optional(v.boolean()),
  /** The start of the response. */
  body: v.optional(v.string()),
  retryAfter: v.optional(v.string()),
});
export type Failure = v.InferOutput<typeof FAILURE>;

/** What a process that has opened the conversation was started with. */
export const OPENED = v.object({
  ...COMMON,
  type: v.literal('opened'),
  startedIn: v.string(),
  model: v.optional(v.string()),
  agent: v.optional(v.string()),
  /** Those that lead to its database. */
  variables: v.record(v.string(), v.string()),
});

export const MIRROR_LINE = v.variant('type', [
  OPENED,
  v.object({ ...COMMON, type: v.literal('prompt'), text: v.string(), isWithinTurn: v.boolean() }),
  /** A turn without a prompt, as for /compact. */
  v.object({ ...COMMON, type: v.literal('start') }),
  v.object({ ...COMMON, type: v.literal('words'), text: v.string(), finish: v.optional(v.string()) }),
  v.object({ ...COMMON, type: v.literal('summary'), text: v.string() }),
  v.object({
    ...COMMON,
    type: v.literal('call'),
    id: v.string(),
    tool: v.string(),
    input: v.record(v.string(), v.unknown()),
    isOfSubagent: v.boolean(),
  }),
  v.object({ ...COMMON, type: v.literal('result'), id: v.string() }),
  v.object({
    ...COMMON,
    type: v.literal('response'),
    key: v.string(),
    model: v.string(),
    tokens: v.object({
      input: COUNT,
      output: COUNT,
      reasoning: COUNT,
      cache: v.object({ read: COUNT, write: COUNT }),
    }),
  }),
  v.object({
    ...COMMON,
    type: v.literal('end'),
    outcome: v.picklist(['done', 'interrupted', 'failed']),
    failure: v.optional(FAILURE),
  }),
  /** All from that message on is taken back, until a later line says otherwise. */
  v.object({ ...COMMON, type: v.literal('undo'), from: v.nullable(v.string()) }),
  v.object({ ...COMMON, type: v.literal('removed'), id: v.string() }),
  /** Something that only the running program has. */
  v.object({ ...COMMON, type: v.literal('held'), what: v.string() }),
]);
export type MirrorLine = v.InferOutput<typeof MIRROR_LINE>;
