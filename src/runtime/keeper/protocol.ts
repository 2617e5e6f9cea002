import * as v from 'valibot';
import { byType, openChoice, type Shape } from '../../base/json.js';
import { USER_MANAGER } from '../../platform/user-manager.js';
import { PROFILE } from '../../spec/profile/profile.js';
import type { TaskKind } from '../../spec/types.js';
import { ACTIVITY } from '../activity/activity.js';
import { EXIT_FIELDS } from '../exit.js';
import { ENDING } from '../prompts/store.js';
import { ORDERED_CLAIM, PAIRS, TASK_KIND } from '../record.js';

/** Keepers outlive upgrades. Add messages and fields freely; change the meaning of none. */
export const PROTOCOL_VERSION = 1;

/** The descriptor on which a new keeper finds its first client. */
export const FIRST_CLIENT_FD = 3;

const OF_EVERY_KEEPER = [
  'launch',
  'watch',
  'adapters',
  'marks',
  'traces',
  'scopes',
  'stop-signal',
  'env-files',
  'limits',
] as const;

/**
 * What this build's keepers can do. A keeper drops the fields that it does not know, so each new request,
 * and each new field that asks for something, needs a name here. Clients check for it before they ask.
 */
export const CAPABILITIES = {
  exec: [...OF_EVERY_KEEPER, 'pick-up'],
  pty: [
    ...OF_EVERY_KEEPER,
    'peek',
    'send',
    'attach',
    'activities',
    'follow',
    'prompt',
    'reserve',
    'scrollback',
    'paced-send',
    'type',
    'focus',
    'colours',
    'reporters',
    'reserved-prompt',
    'outcome',
    'queue',
    'answer',
    'interrupt',
    'doze',
    'profiles',
    'view',
    'budget',
  ],
} as const satisfies Record<TaskKind, readonly string[]>;

export type Capability = (typeof CAPABILITIES)[TaskKind][number];

const LAUNCH_ORDER = v.object({
  runtimeId: v.string(),
  tag: v.string(),
  claim: ORDERED_CLAIM,
  argv: v.array(v.string()),
  environment: PAIRS,
  /** That of the claim's adapter, whole, so that a keeper needs to know no program's screen. */
  profile: v.optional(PROFILE),
  /** Set if the launch is to get a scope. */
  userManager: v.nullish(USER_MANAGER),
  /** What the launch was planned from. It is checked again after the claim. `links` pairs paths with targets. */
  fence: v.object({ specPath: v.string(), specSha256: v.string(), links: PAIRS }),
});

const LAUNCH_OUTCOME = v.variant('status', [
  v.object({ status: v.literal('started'), pid: v.number() }),
  // The spawn failed, and the record says so.
  v.object({ status: v.literal('failed'), message: v.string() }),
  // No claim could be written.
  v.object({ status: v.literal('refused'), message: v.string() }),
  // The facts have changed: a record is in the way, or the spec or a plugin is another one.
  v.object({ status: v.literal('outdated') }),
  v.object({ status: v.literal('full') }),
]);

const SIZE = v.object({ columns: v.number(), rows: v.number() });
const INPUT = v.union([
  v.object({ text: v.string() }),
  // base64, for what is not UTF-8.
  v.object({ bytes: v.string() }),
  v.object({ paste: v.string() }),
  v.object({ key: v.string() }),
]);

const PROMPT_ID = v.pipe(v.string(), v.regex(/^[0-9a-f]{12}$/));
const CHOICE = v.variant('kind', [
  v.object({ kind: v.literal('allow') }),
  v.object({ kind: v.literal('deny'), reason: v.nullable(v.string()) }),
  v.object({ kind: v.literal('option'), options: v.array(v.number()) }),
  v.object({ kind: v.literal('text'), text: v.string() }),
]);

export type Choice = v.InferOutput<typeof CHOICE>;
export type LaunchOrder = v.InferOutput<typeof LAUNCH_ORDER>;
export type LaunchOutcome = v.InferOutput<typeof LAUNCH_OUTCOME>;
export type TerminalInput = v.InferOutput<typeof INPUT>;

function request<Name extends string, Fields extends v.ObjectEntries>(
  name: Name,
  fields: Fields,
): v.ObjectSchema<
  { type: v.LiteralSchema<Name, undefined>; id: v.NumberSchema<undefined> } & Fields,
  undefined
> {
  return v.object({ type: v.literal(name), id: v.number(), ...fields });
}

/** The messages that get a reply. `tag` names the launch that one is about. */
const REQUESTS = [
  request('launch', { order: LAUNCH_ORDER }),
  // Asks it to read the pipe of an exec task, in place of the keeper whose tag is `after`.
  request('pick-up', { runtimeId: v.string(), tag: v.string(), after: v.string() }),
  request('peek', { tag: v.string(), scrollback: v.optional(v.number()) }),
  // All that a profile can go by.
  request('view', { tag: v.string() }),
  // There is a pause between the parts, in which nobody else can type. `isPaced` is how this version says so.
  request('send', { tag: v.string(), input: v.array(INPUT), isPaced: v.literal(true) }),
  request('attach', {
    tag: v.string(),
    size: v.nullable(SIZE),
    readOnly: v.boolean(),
    // The terminal is not to keep this viewer's size once it has left.
    lendsSize: v.optional(v.boolean()),
    colours: v.optional(PAIRS),
  }),
  // An attached viewer's keys, in base64. The reply comes when the terminal has taken them.
  request('type', { data: v.string() }),
  request('activities', {}),
  // Asks for an `activity` message now and at each change, and for `ended`.
  request('follow', { tag: v.string() }),
  // `deadlineMs` is on the monotonic clock. Nothing is typed after it, or once the sender has gone.
  request('prompt', {
    tag: v.string(),
    text: v.string(),
    // The reply comes when the program has taken the prompt. To wait longer, ask for its `outcome`.
    wait: v.literal(false),
    deadlineMs: v.nullable(v.number()),
    promptId: v.optional(PROMPT_ID),
    // If the last prompt with a key that was typed had this one, nothing is typed and the outcome is `submitted`.
    key: v.optional(v.string()),
  }),
  // Waits until a prompt has ended, or something is in its way.
  request('outcome', { tag: v.string(), promptId: PROMPT_ID, deadlineMs: v.nullable(v.number()) }),
  // Says that the queue on the disk has changed.
  request('queue', { tag: v.string() }),
  // `options` count from 1. `mayPermit` is false for a caller inside an agent.
  request('answer', {
    tag: v.string(),
    dialogId: v.string(),
    choice: CHOICE,
    mayPermit: v.boolean(),
    deadlineMs: v.nullable(v.number()),
  }),
  request('interrupt', { tag: v.string(), deadlineMs: v.nullable(v.number()) }),
  // Asks what keeps the program from sleep. If nothing does and it `holds`, it then lets nobody in, as `reserve` does.
  request('doze', {
    tag: v.string(),
    leastIdleMs: v.number(),
    holds: v.boolean(),
    deadlineMs: v.nullable(v.number()),
  }),
  // Waits in line like a prompt, and then keeps later prompts back until the sender has gone.
  // `isForPrompt`: the sender will use the place for a prompt. Else it is for a restart or a merge, and keys are refused too.
  // `sparesDraft`: the sender does no harm to unsent text in the input box.
  request('reserve', {
    tag: v.string(),
    deadlineMs: v.nullable(v.number()),
    isForPrompt: v.optional(v.boolean()),
    sparesDraft: v.optional(v.boolean()),
  }),
];

export const REPLIES = {
  launch: LAUNCH_OUTCOME,
  'pick-up': v.object({}),
  view: v.object({
    lines: v.array(v.string()),
    /** The dim columns of each row. */
    dim: v.array(v.array(v.number())),
    wrapped: v.array(v.boolean()),
    cursor: v.object({ row: v.number(), column: v.number(), isVisible: v.boolean() }),
    title: v.string(),
    progress: v.string(),
    takesPastes: v.boolean(),
    activity: ACTIVITY,
    isReported: v.boolean(),
    reportedKind: v.nullable(v.string()),
    launchedWith: v.nullish(v.object({ name: v.string(), profileDigest: v.optional(v.string()) })),
  }),
  peek: v.object({
    ...SIZE.entries,
    lines: v.array(v.string()),
    scrollback: v.array(v.string()),
  }),
  // `activity` is as it was before the keys. `isWaiting`: the terminal has not taken all of them yet.
  send: v.object({ bytes: v.number(), activity: ACTIVITY, isWaiting: v.boolean() }),
  attach: v.object({}),
  type: v.object({}),
  activities: v.object({ activities: v.array(v.tuple([v.string(), ACTIVITY])) }),
  follow: v.object({}),
  prompt: v.object({
    /** `silent`: the program reports no state. `ended`: it has exited. */
    outcome: v.picklist(['submitted', 'blocked', 'failed', 'silent', 'ended', 'timeout']),
    message: v.nullable(v.string()),
    activity: ACTIVITY,
    /** ISO 8601; null if nothing was typed. */
    typedAt: v.nullable(v.string()),
    hasAdapter: v.boolean(),
    /** Only if it has a record. */
    promptId: v.optional(v.string()),
    ending: v.optional(ENDING),
  }),
  outcome: v.object({
    /** `over`: it has ended or been removed. Its record says which, unless the disk took none and `ending` does. */
    outcome: v.picklist(['over', 'blocked', 'silent', 'ended', 'timeout']),
    message: v.nullable(v.string()),
    activity: ACTIVITY,
    ending: v.optional(ENDING),
  }),
  queue: v.object({ activity: ACTIVITY }),
  answer: v.object({
    /** Only after `answered` and `unconfirmed` has the deciding key been typed. */
    outcome: v.picklist(['answered', 'unconfirmed', 'changed', 'unknown-dialog', 'forbidden', 'failed']),
    message: v.nullable(v.string()),
    activity: ACTIVITY,
    label: v.nullable(v.string()),
    /** The turn that goes on. `isPrompted` is false if tenure only saw it begin. */
    turn: v.nullable(v.object({ id: v.string(), isPrompted: v.boolean() })),
    /** The dialog had no place for the reason. */
    isReasonDue: v.boolean(),
  }),
  interrupt: v.object({
    outcome: v.picklist(['interrupted', 'unchanged', 'silent', 'ended', 'timeout']),
    activity: ACTIVITY,
    promptId: v.nullable(v.string()),
    hasDraft: v.boolean(),
  }),
  doze: v.object({
    obstacle: v.nullable(v.string()),
    /** Null if it is not idle. */
    idleMs: v.nullable(v.number()),
    activity: ACTIVITY,
    /** Of the process that has the conversation. */
    programPid: v.nullable(v.number()),
    /** All that this launch has had open. */
    transcripts: v.array(v.string()),
    hasOtherMode: v.boolean(),
    hasEarlyChoice: v.boolean(),
    hasAllowedAlways: v.optional(v.boolean()),
  }),
  reserve: v.object({
    outcome: v.picklist(['reserved', 'blocked', 'silent', 'ended', 'timeout']),
    message: v.nullable(v.string()),
    activity: ACTIVITY,
    hasAdapter: v.boolean(),
  }),
} satisfies Record<RequestName, Shape<object>>;

type Request = v.InferOutput<(typeof REQUESTS)[number]>;
export type RequestName = Request['type'];
export type RequestBody<Name extends RequestName> = Omit<Extract<Request, { type: Name }>, 'type' | 'id'>;
export type Reply<Name extends RequestName> = v.InferOutput<(typeof REPLIES)[Name]>;

export const CLIENT_MESSAGE = byType([
  ...REQUESTS,
  // Asks to be told of exits.
  v.object({ type: v.literal('watch') }),
  // From an attached viewer.
  v.object({ type: v.literal('resize'), size: SIZE }),
  v.object({ type: v.literal('focus'), isFocused: v.boolean() }),
  v.object({ type: v.literal('colours'), colours: PAIRS }),
]);

const REFUSAL = v.object({
  code: openChoice<
    'not-running' | 'falling-asleep' | 'not-reading' | 'unsupported' | 'usage' | 'over-budget' | 'failed'
  >(),
  message: v.string(),
});

const HELLO = v.object({
  type: v.literal('hello'),
  version: v.number(),
  kind: TASK_KIND,
  tasks: v.number(),
  capabilities: v.optional(v.array(v.string()), []),
});

export const KEEPER_MESSAGE = byType([
  HELLO,
  v.object({
    type: v.literal('reply'),
    id: v.number(),
    tasks: v.number(),
    result: v.optional(v.unknown()),
    refusal: v.optional(REFUSAL),
  }),
  v.object({ type: v.literal('exit'), agent: v.string(), runtimeId: v.string(), tasks: v.number() }),
  v.object({ type: v.literal('activity'), activity: ACTIVITY }),
  // To an attached viewer; `data` is base64. Before a repaint, the viewer undoes what earlier output has set.
  v.object({ type: v.literal('output'), data: v.string(), isRepaint: v.optional(v.boolean()) }),
  v.object({ type: v.literal('ended'), exitCode: EXIT_FIELDS.exitCode, signal: EXIT_FIELDS.signal }),
]);

export type ClientMessage = v.InferOutput<typeof CLIENT_MESSAGE>;
export type KeeperMessage = v.InferOutput<typeof KEEPER_MESSAGE>;
export type Hello = v.InferOutput<typeof HELLO>;
export type KeeperRefusal = v.InferOutput<typeof REFUSAL>;

export function canDo({ version, capabilities }: Hello, capability: Capability): boolean {
  return version === PROTOCOL_VERSION && capabilities.includes(capability);
}

export class Refused extends Error {
  constructor(readonly refusal: KeeperRefusal) {
    super(refusal.message);
  }
}

export function unsupported(type: unknown): Refused {
  return new Refused({
    code: 'unsupported',
    message: `this keeper does not know ${JSON.stringify(type)} in that form`,
  });
}
