import * as v from 'valibot';
import { TenureError } from '../base/errors.js';
import { randomName } from '../base/files.js';
import { sha256 } from '../base/hash.js';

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
  /** The conversation that it resumes goes on under a new id. */
  isFork: v.boolean(),
});
export type LaunchTerms = v.InferOutput<typeof LAUNCH_TERMS>;

export function newTerms(): Terms {
  return { salt: randomName(), settings: {}, changed: [], givenPrompt: null };
}

export function digestOf({ salt }: Terms, text: string): string {
  return sha256(salt + text.trim());
}

/** The terms after one more launch. */
export function withSettings(terms: Terms, values: CarriedSettings): Terms {
  const given = Object.entries(values).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, digestOf(terms, value)]],
  );
  const settings = Object.fromEntries(given);
  const differing = Object.keys(values).filter((name) => settings[name] !== terms.settings[name]);
  return { ...terms, settings, changed: [...new Set([...terms.changed, ...differing])] };
}

/** Why a conversation is not resumed. `kept` is what the spec no longer gives. */
export function wouldKeep(program: string, kept: string, remedy: string): TenureError {
  return new TenureError('usage', `its spec has changed, but ${program} would go on with ${kept}; ${remedy}`);
}

/** The value of each setting that outlives a launch in its conversation. `arguments` stands for all of them at once. */
export type CarriedSettings = Record<string, string | undefined>;
