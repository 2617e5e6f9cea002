import * as v from 'valibot';

/*
 * What is known of a coding agent as data. It is plain JSON, so that it can be cached and sent to a keeper.
 * docs/reference/profiles.md says what each node means.
 */

export const PROFILES_FOLDER = 'profiles';

export const EFFECTS = ['allow', 'allow-always', 'change-mode', 'deny', 'choose', 'text', 'unknown'] as const;
export type Effect = (typeof EFFECTS)[number];

export const STATES = ['idle', 'working', 'blocked', 'done', 'error'] as const;
export const KINDS = ['permission', 'question', 'auth'] as const;
export const DIALOG_KINDS = ['permission', 'trust', 'question'] as const;
export const REGIONS = ['screen', 'title', 'progress', 'box', 'above-box', 'below-box', 'entry'] as const;
export const SIGNS = [
  'refusal',
  'mode',
  'stash',
  'turn',
  'jobs',
  'menu',
  'started',
  'limit-wait',
  'limit-menu',
  'armed',
  'unsaved',
] as const;
export const CURSORS = ['anywhere', 'inside', 'last', 'visible', 'drawn'] as const;
export const LISTS = ['numbered', 'digits', 'lines', 'aligned', 'row', 'field'] as const;
export const KEY_USES = [
  'allow',
  'deny',
  'interrupt',
  'interrupt-dialog',
  'erase',
  'before-enter',
  'stop-subagents',
] as const;
export const ARGUMENT_CLASSES = [
  'no-value',
  'one-value',
  'many-values',
  'optional-value',
  'namesake',
  'server',
  'chore',
  'one-shot',
  'resumes',
  'cannot-resume',
  'first-prompt',
  'elsewhere',
  'not-elsewhere',
  'unrecorded',
] as const;
export type ArgumentClass = (typeof ARGUMENT_CLASSES)[number];

const WORDS = v.array(v.string());
const text = v.optional(v.string());
const words = v.optional(WORDS);
const flag = v.optional(v.boolean());
const count = v.optional(v.number());

/** A pattern that some line of a part of the terminal must match. */
const CONDITION = v.object({ pattern: v.string(), in: v.optional(v.picklist(REGIONS)), last: count });
export type Condition = v.InferOutput<typeof CONDITION>;

/** `at` is the file and the line of a rule. */
const RULE = { at: v.string(), when: v.optional(v.array(CONDITION)), unless: v.optional(v.array(CONDITION)) };

const STATE_RULE = v.object({
  ...RULE,
  state: v.picklist(STATES),
  kind: v.optional(v.picklist(KINDS)),
  afterMs: count,
  pastes: flag,
});
export type StateRule = v.InferOutput<typeof STATE_RULE>;

const BOX_RULE = v.object({
  ...RULE,
  first: v.string(),
  above: words,
  next: text,
  end: words,
  atTop: flag,
  column: count,
  gap: count,
  frame: text,
  cursor: v.optional(v.picklist(CURSORS)),
  bright: flag,
  hint: text,
  shell: text,
});
export type BoxRule = v.InferOutput<typeof BOX_RULE>;

const OPTION_RULE = v.object({
  at: v.string(),
  pattern: v.string(),
  effect: v.picklist(EFFECTS),
  keys: words,
  type: words,
  if: text,
  last: flag,
  draft: flag,
});
export type OptionRule = v.InferOutput<typeof OPTION_RULE>;

const DIALOG_RULE = v.object({
  ...RULE,
  kind: v.picklist(DIALOG_KINDS),
  reported: v.optional(v.picklist(KINDS)),
  frame: text,
  inside: text,
  top: text,
  heading: text,
  caption: text,
  strip: text,
  wraps: flag,
  detail: v.optional(v.object({ between: text, from: text, strip: text })),
  cut: text,
  cutAt: count,
  answered: text,
  list: v.optional(
    v.object({
      form: v.picklist(LISTS),
      marks: text,
      scrolls: text,
      columns: flag,
      wraps: flag,
      strip: text,
    }),
  ),
  tick: text,
  tickKeys: words,
  submitKeys: words,
  draft: text,
  options: v.array(OPTION_RULE),
});
export type DialogRule = v.InferOutput<typeof DIALOG_RULE>;

const SIGN_RULE = v.object({ ...RULE, name: v.picklist(SIGNS) });
export type SignRule = v.InferOutput<typeof SIGN_RULE>;

export const PROFILE = v.object({
  name: v.string(),
  title: text,
  names: words,
  tested: text,
  home: v.optional(v.object({ path: v.string(), variable: text })),
  env: v.optional(v.record(v.string(), v.string())),
  markers: words,
  toolCallMarkers: words,
  loginShell: flag,
  dialogsHideBox: flag,
  arguments: v.optional(v.record(v.picklist(ARGUMENT_CLASSES), WORDS)),
  resume: words,
  conversation: v.optional(v.object({ files: v.string(), pid: v.string(), id: v.string() })),
  states: v.optional(v.array(STATE_RULE)),
  sidebar: v.optional(v.object({ pattern: v.string(), width: v.number() })),
  boxes: v.optional(v.array(BOX_RULE)),
  dialogs: v.optional(v.array(DIALOG_RULE)),
  entry: v.optional(v.object({ pattern: v.string(), skip: text, wraps: flag })),
  signs: v.optional(v.array(SIGN_RULE)),
  keys: v.optional(v.record(v.picklist(KEY_USES), WORDS)),
  prompt: v.optional(
    v.object({
      refuse: words,
      spaceBefore: words,
      shield: text,
      longestPaste: count,
      enterAfterMs: count,
      exactCommands: flag,
    }),
  ),
});
export type Profile = v.InferOutput<typeof PROFILE>;

/** A file of the catalog's `profiles/`. If it cannot be used, `problem` says why. */
export type OwnProfile = { name: string } & ({ profile: Profile } | { problem: string });
