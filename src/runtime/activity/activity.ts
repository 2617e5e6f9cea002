import * as v from 'valibot';
import type { Shape } from '../../base/json.js';
import { type Effect, EFFECTS } from '../../spec/profile/profile.js';

export const ACTIVITY_STATES = ['idle', 'working', 'blocked', 'done', 'error', 'unknown'] as const;
export type ActivityState = (typeof ACTIVITY_STATES)[number];
/**
 * `draft`: someone's unsent text holds up a prompt. `screen`: tenure does not recognise what it shows.
 * `stuck`: its turn has not moved for its `stuck-after`. `budget`: its keeper cannot see what it spends.
 */
const BLOCKED_KINDS = ['permission', 'question', 'auth', 'draft', 'screen', 'stuck', 'budget'] as const;
export type BlockedKind = (typeof BLOCKED_KINDS)[number];

export interface DialogOption {
  label: string;
  /** `allow` is for this one time. `choose` answers a question, and `text` takes `answer --text`. */
  effect: Effect;
  description?: string | undefined;
}

export interface Dialog {
  /** No two dialogs have the same, whatever they say. */
  id: string;
  /** The whole command or question. It may have many lines. */
  request: string;
  /** None if tenure does not know this kind of dialog, or if any text will do. */
  options: DialogOption[];
  /** Only if `request` may not be all that is asked, since the screen shows just a part. */
  isPartial?: boolean | undefined;
  /** Only if several options can be chosen together. */
  takesSeveral?: boolean | undefined;
  /** Only if any text will do, though no option says so. */
  takesText?: boolean | undefined;
  /** Only if it asks whether to trust a folder. The program remembers an `allow` of that. */
  asksTrust?: boolean | undefined;
}

/** What a task's program is doing. It belongs to one launch. */
export interface Activity {
  state: ActivityState;
  /** What a `blocked` program needs, if that is known. */
  kind: BlockedKind | null;
  /** The program's own words: one line, with no control characters. */
  message: string | null;
  /** When it came into this state, in ISO 8601; null if the state is `unknown`. */
  since: string | null;
  /** Only while a dialog is up. */
  dialog?: Dialog | undefined;
  /** Only between turns: the commands and subagents that still run. */
  background?: string[] | undefined;
}

const OPTION = v.object({
  label: v.string(),
  effect: v.fallback(v.picklist(EFFECTS), 'unknown'),
  description: v.optional(v.string()),
});

export const ACTIVITY: Shape<Activity> = v.object({
  state: v.fallback(v.picklist(ACTIVITY_STATES), 'unknown'),
  kind: v.fallback(v.nullable(v.picklist(BLOCKED_KINDS)), null),
  message: v.nullable(v.string()),
  since: v.nullable(v.string()),
  dialog: v.optional(
    v.object({
      id: v.string(),
      request: v.string(),
      options: v.array(OPTION),
      isPartial: v.optional(v.boolean()),
      takesSeveral: v.optional(v.boolean()),
      takesText: v.optional(v.boolean()),
      asksTrust: v.optional(v.boolean()),
    }),
  ),
  background: v.optional(v.array(v.string())),
});

export const MAX_MESSAGE_LENGTH = 2048;

export function unknownActivity(message: string | null = null): Activity {
  return { state: 'unknown', kind: null, message, since: null };
}

/** Between turns, a program takes a prompt. */
export function isBetweenTurns(state: ActivityState): state is 'idle' | 'done' | 'error' {
  return state === 'idle' || state === 'done' || state === 'error';
}

/** It needs a person, but shows no dialog: keys go where they would have gone anyway. */
export function isBlockedByRule({ kind }: Pick<Activity, 'kind'>): boolean {
  return kind === 'stuck' || kind === 'budget';
}

const URGENCY: ActivityState[] = ['blocked', 'error', 'working', 'done', 'idle', 'unknown'];

/** The one that most needs a person; the first of equals. */
export function mostUrgent<T extends { state: ActivityState }>(all: T[]): T | undefined {
  return all.toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state))[0];
}

export function describeActivity({ state, kind, message }: Omit<Activity, 'since'>): string {
  return `${state}${kind === null ? '' : ` (${kind})`}${message === null ? '' : `: ${message}`}`;
}
