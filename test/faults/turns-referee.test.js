import { expect, test } from 'vitest';
import { markOf, replyText } from '../chaos/turns/marks.js';
import { findStacks, judge } from '../chaos/turns/referee.js';

const textOf = (number) => `${markOf(number)} please`;
const prompt = (number, more) => ({ type: 'prompt', number, text: textOf(number), ...more });
const draft = (number) => ({ type: 'draft', number, text: textOf(number) });
const request = (history, { text = textOf(history.at(-1)), ...more } = {}) => ({
  type: 'request',
  history,
  isOpening: true,
  firstSeen: [{ from: 'user', text }],
  heard: [],
  ...more,
});
const reply = (serial, number, more) => ({ type: 'reply', serial, number, ends: [number], ...more });
const claim = (number, more) => ({ type: 'claim', number, typed: true, outcome: null, ...more });
const done = (number, ...serials) =>
  claim(number, { outcome: 'done', answer: serials.map(replyText).join('') });
const failed = (number, more) => claim(number, { outcome: 'failed', cause: 'it broke', ...more });
const permit = (dialog) => ({ type: 'permit', number: 2, dialog });
const answer = (more) => ({ type: 'answer', number: 2, dialog: 'a', ...more });
const DISTURBANCE = { type: 'disturbance', by: 'kill' };

/** Prompt 2 reaches the model, and is done with the model's answer. */
const TURN = [request([1, 2]), reply(2, 2), done(2, 2)];
const ASKS = prompt(2, { needsPermit: true });
const QUEUED = [2, 3].map((number) => prompt(number, { isQueued: true }));

/** Every journal here begins with a good turn. */
function rulesBroken(entries, runs = [], continues = true) {
  const journal = [prompt(1), request([1]), reply(1, 1), done(1, 1), ...entries];
  return judge({ journal, runs, isOver: true, continues }).map(({ rule }) => rule);
}

test.each([
  ['a removal that leaves nothing', [{ type: 'unpublish', status: 'removed', left: [] }]],
  ['a plain turn', [prompt(2), ...TURN]],
  ["a program's own retry", [prompt(2), request([1, 2]), reply(9, 2, { ends: [] }), ...TURN]],
  ['a prompt that was refused', [prompt(2), claim(2, { typed: false, isRefused: true })]],
  ['a turn that a kill cut short', [prompt(2), DISTURBANCE, failed(2)]],
  ['a turn in which the model failed', [prompt(2, { fails: true }), request([1, 2]), failed(2)]],
  ['a command, which no model gets', [prompt(2, { isCommand: true }), claim(2, { outcome: 'done' })]],
  ['a queue in order', [...QUEUED, ...TURN, request([1, 2, 3]), reply(3, 3), done(3, 3)]],
  ['a tool that was allowed twice', [ASKS, permit('a'), permit('b'), ...TURN], [2, 2]],
  [
    'a turn that took in what a person submitted',
    [
      prompt(2),
      request([1, 2]),
      draft(3),
      { type: 'submit', number: 3 },
      request([1, 2, 3]),
      reply(3, 3),
      done(2, 3),
    ],
  ],
])("the walk's referee accepts %s", (_, entries, runs) => {
  expect(rulesBroken(entries, runs)).toEqual([]);
});

test.each([
  ['lost', 'done, though the model never got it', [prompt(2), done(2, 1)]],
  ['lost', 'no outcome', [prompt(2), claim(2, { status: 'submitted' })]],
  ['lost', 'no cause', [prompt(2), DISTURBANCE, failed(2, { cause: undefined })]],
  ['typed after all', 'refused', [prompt(2), claim(2, { typed: false, isRefused: true }), request([1, 2])]],
  ['typed after all', 'removed', [prompt(2), { type: 'removed', number: 2 }, ...TURN]],
  ['doubled', 'twice in one conversation', [prompt(2), ...TURN, request([1, 2, 2], { isOpening: false })]],
  ['doubled', 'in two conversations', [prompt(2), request([2]), ...TURN]],
  ['doubled', 'again after its answer', [prompt(2), ...TURN, request([1, 2])]],
  [
    'merged',
    'with a draft',
    [
      draft(3),
      { type: 'submit', number: 3 },
      prompt(2),
      request([1, 3, 2], { text: textOf(3) + textOf(2) }),
      reply(2, 2),
      done(2, 2),
    ],
  ],
  [
    'merged',
    'with a stray key',
    [prompt(2), request([1, 2], { text: `1${textOf(2)}` }), reply(2, 2), done(2, 2)],
  ],
  ['merged', 'cut off', [prompt(2), request([1, 2], { text: markOf(2) }), reply(2, 2), done(2, 2)]],
  ['out of order', 'swapped', [...QUEUED, request([1, 3]), reply(3, 3), done(3, 3), ...TURN]],
  ['wrong answer', "the last turn's", [prompt(2), request([1, 2]), reply(2, 2), done(2, 1)]],
  ['wrong answer', 'an interim one', [prompt(2), request([1, 2]), reply(2, 2, { ends: [] }), done(2, 2)]],
  ['wrong answer', 'an empty one', [prompt(2), request([1, 2]), reply(2, 2), done(2)]],
  [
    'wrong answer',
    'half of one',
    [prompt(2), request([1, 2]), reply(9, 2, { ends: [], isShort: true }), reply(2, 2), done(2, 2)],
  ],
  ['wrong answer', 'taken back', [prompt(2), ...TURN, failed(2)]],
  ['false failure', 'of a good turn', [prompt(2), request([1, 2]), reply(2, 2), failed(2)]],
  ['not allowed', 'no permit', [ASKS, ...TURN], [2]],
  ['not allowed', 'two runs on one permit', [ASKS, permit('a'), permit('a'), ...TURN], [2, 2]],
  [
    'not allowed',
    'a permit called not typed',
    [ASKS, permit('a'), answer({ permits: true, isUntyped: true }), ...TURN],
    [2],
  ],
  ['not allowed', 'a stale id', [{ type: 'stale answer', dialog: 'a', status: 'answered' }]],
  ['answer lost', 'words that never came', [prompt(2), answer({ isTaken: true, words: 'Blue' }), ...TURN]],
  ['draft', 'erased', [draft(2), { type: 'draft gone', number: 2 }]],
  ['draft', 'submitted', [draft(2), request([1, 2])]],
  ['stuck', 'at a standstill', [{ type: 'standstill', open: [], activity: { state: 'working' } }]],
  ['after removal', 'a process is left', [{ type: 'unpublish', status: 'removed', left: ['sleep 9'] }]],
  ['after removal', 'it is refused', [{ type: 'unpublish', status: 'error', left: [] }]],
  [
    'after removal',
    'the model is called',
    [{ type: 'unpublish', status: 'removed', left: [] }, request([1], { isOpening: false })],
  ],
])("the walk's referee finds '%s': %s", (rule, _, entries, runs) => {
  expect(rulesBroken(entries, runs)).toEqual([rule]);
});

const COST = [10, 20, 3];
/** `from` is past the end of the journal, so the reading began after all that is before it. */
const usage = (tokens, more) => ({ type: 'usage', from: 99, tokens, unknown: [], ...more });
const PAID = [prompt(2), request([1, 2]), reply(2, 2, { cost: COST }), done(2, 2)];
const CRASH = { ...DISTURBANCE, isStrike: true };
const CUT = [prompt(2), request([1, 2]), CRASH, failed(2)];
const CUT_PAID = [prompt(2), request([1, 2]), reply(2, 2, { cost: COST }), CRASH, failed(2)];
const goOn = (continuation, more) =>
  request([1, 2], { isOpening: false, firstSeen: [], continuation, ...more });
const refusedWith = (more) => [
  prompt(2, { fails: true }),
  request([1, 2]),
  reply(2, 2, { ends: [], ...more }),
  failed(2),
];
const LIMITED = refusedWith({ mayPass: true, resetsAtMs: 5000 });
const spend = (...serials) => [
  { type: 'budget', number: 2, responses: 1 },
  prompt(2, { mayFail: true }),
  request([1, 2]),
  ...serials.map((serial) => reply(serial, 2, { ends: [] })),
  failed(2),
];
const spent = (code, more) => [
  prompt(3),
  claim(3, { typed: false, isRefused: true, code }),
  prompt(4),
  { type: 'over budget', held: [3, 4], refused: 3, state: 'over-budget', ...more },
];
const FOURTH = [request([1, 2, 4]), reply(4, 4), done(4, 4)];
const LIFTED = { type: 'budget lifted' };
const occurrence = (more) => ({
  type: 'occurrence',
  number: 2,
  atWallMs: 5000,
  isInTime: true,
  isWanted: true,
  ...more,
});
const UNSCHEDULED = claim(2, { typed: false, isRefused: true });
const shownStuck = (atMs) => [
  prompt(2, { atMs: 0 }),
  { type: 'shown stuck', number: 2, afterMs: 1000, atMs },
];
const sleep = (more) => ({ type: 'sleep', status: 'asleep', ...more });
const ELSEWHERE = [prompt(2), request([2]), reply(2, 2), done(2, 2)];

test.each([
  ["usage that is the model's own count", [...PAID, usage(COST)]],
  ['usage without a response that a kill cut off', [...CUT_PAID, usage([0, 0, 0])]],
  ['a budget that held', [...spend(2), ...spent('over-budget'), LIFTED, ...FOURTH]],
  ['a continuation after a crash, and its retry', [...CUT, goOn(1), goOn(1)]],
  ['a continuation after the reset', [...LIMITED, goOn(1, { wallMs: 5000 })]],
  ['an occurrence', [prompt(2), occurrence({ outcome: 'queued' }), ...TURN]],
  ['a schedule that was seen too late', [prompt(2), occurrence({ isInTime: false }), UNSCHEDULED]],
  ['a turn that was stuck and went on', [...shownStuck(1000), ...TURN]],
  ['a sleep that lost nothing', [sleep(), { type: 'looked', state: 'asleep' }, prompt(2), ...TURN]],
  ['a sleep that was refused', [sleep({ status: 'error', obstacle: 'a draft' })]],
  [
    'another conversation after a command',
    [sleep(), prompt(3, { isCommand: true }), claim(3, { outcome: 'done' }), ...ELSEWHERE],
  ],
])("the walk's referee accepts, overnight, %s", (_, entries) => {
  expect(rulesBroken(entries)).toEqual([]);
});

test.each([
  ['usage', 'a token too few', [...PAID, usage([10, 19, 3])]],
  ['usage', 'a token too many', [...PAID, usage([10, 20, 4])]],
  ['usage', 'a figure that falls', [...CUT_PAID, usage(COST), usage([9, 20, 3])]],
  [
    'usage',
    'one that rises in a quiet stretch',
    [...CUT_PAID, usage([0, 0, 0]), usage([0, 0, 0]), usage([1, 0, 0], { isQuiet: true })],
  ],
  ['usage', 'unknown for no reason', [usage([0, 0, 0], { unknown: ['it cannot be read'] })]],
  ['over budget', 'a response too many', spend(2, 3)],
  ['over budget', 'a prompt that got through', [...spend(2), ...spent('over-budget'), ...FOURTH, LIFTED]],
  ['over budget', 'no refusal', [...spend(2), ...spent('timeout'), LIFTED, ...FOURTH]],
  [
    'over budget',
    'another state',
    [...spend(2), ...spent('over-budget', { state: 'idle' }), LIFTED, ...FOURTH],
  ],
  ['went on', 'twice', [...CUT, goOn(1), goOn(2)]],
  ['went on', 'after a lasting error', [...refusedWith({}), goOn(1)]],
  [
    'went on',
    'after an interruption',
    [
      CRASH,
      prompt(2),
      request([1, 2]),
      { type: 'disturbance', by: 'Esc' },
      failed(2, { outcome: 'interrupted' }),
      goOn(1),
    ],
  ],
  ['went on', 'before the reset', [...LIMITED, goOn(1, { wallMs: 4999 })]],
  ['went on', 'unasked', [...CUT, goOn(1)], false],
  ['occurrence', 'lost', [prompt(2), occurrence(), UNSCHEDULED]],
  ['occurrence', 'against its if', [prompt(2), occurrence({ isWanted: false, outcome: 'queued' }), ...TURN]],
  [
    'occurrence',
    'early',
    [
      prompt(2),
      occurrence({ outcome: 'queued' }),
      request([1, 2], { wallMs: 4999 }),
      reply(2, 2),
      done(2, 2),
    ],
  ],
  ['shown stuck', 'too soon', [...shownStuck(999), ...TURN]],
  [
    'false failure',
    'a stuck turn that was ended',
    [...shownStuck(1000), failed(2, { outcome: 'interrupted' })],
  ],
  [
    'false failure',
    'a turn that a sleep cut short',
    [prompt(2), sleep(), failed(2, { outcome: 'interrupted' })],
  ],
  ['sleep', 'over a draft', [sleep({ obstacle: 'a draft' })]],
  ['sleep', 'ended by a look', [sleep(), { type: 'looked', state: 'idle' }]],
  ['sleep', 'another conversation', [sleep(), ...ELSEWHERE]],
])("the walk's referee finds, overnight, '%s': %s", (rule, _, entries, continues) => {
  expect(rulesBroken(entries, [], continues)).toEqual([rule]);
});

test('a walk in which nothing was done does not pass', () => {
  expect(judge({ journal: [], runs: [], isOver: true })).toMatchObject([{ rule: 'idle' }]);
});

test('a stack in keepers.log is a violation', () => {
  expect(findStacks('')).toEqual([]);
  expect(findStacks('TypeError: no\n    at look (/src/turns.ts:12:3)\n')).toMatchObject([{ rule: 'stack' }]);
});
