import * as v from 'valibot';
import { TERMS } from './terms.js';

/** It goes into file names and onto a command line. */
export const CONVERSATION_ID = v.pipe(v.string(), v.regex(/^[A-Za-z0-9][\w.-]{0,127}$/));

export const CONVERSATION = v.object({
  adapter: v.string(),
  id: CONVERSATION_ID,
  /** The program's own folder, where its transcripts are. */
  home: v.string(),
  cwd: v.string(),
  /** Where the program said that it works, as in a worktree of its own. */
  folder: v.optional(v.string()),
  /** Null until the program has written one. */
  transcript: v.nullable(v.string()),
  /** A turn was seen to begin in it. */
  isPrompted: v.boolean(),
  /** The launch that had it open. */
  tag: v.pipe(v.string(), v.digits()),
  /** Missing from what earlier releases stored. */
  terms: v.optional(TERMS),
  /** Its keeper notes what it spends. Those of earlier releases did not. */
  isMetered: v.optional(v.boolean()),
  /** The ids that it had before tenure had it forked, the latest first. */
  formerIds: v.optional(v.array(CONVERSATION_ID)),
});
export type Conversation = v.InferOutput<typeof CONVERSATION>;
