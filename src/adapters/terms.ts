import * as v from 'valibot';

/** What a conversation has been run with. Values may be secret, so only salted digests are kept. */
export const TERMS = v.object({
  salt: v.string(),
  /** Of each setting that a resume would carry over, as the latest launch gave it. */
  settings: v.record(v.string(), v.string()),
  /** The settings that have not been the same at each of its launches. */
  changed: v.array(v.string()),
  /** Of the first prompt that the task has been given. */
  givenPrompt: v.nullable(v.string()),
});
export type Terms = v.InferOutput<typeof TERMS>;

export const LAUNCH_TERMS = v.object({
  ...TERMS.entries,
  /** Of the first prompt among this launch's arguments. It counts as given once the conversation has it. */
  duePrompt: v.nullable(v.string()),
});
export type LaunchTerms = v.InferOutput<typeof LAUNCH_TERMS>;
