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
function rulesBroken(entries, runs = []) {
  const journal = [prompt(1), request([1]), reply(1, 1), done(1, 1), ...entries];
  return judge({ journal, runs, isOver: true }).map(({ rule }) => rule);
}

test.each([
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
])("the walk's referee finds '%s': %s", (rule, _, entries, runs) => {
  expect(rulesBroken(entries, runs)).toEqual([rule]);
});

test('a walk in which nothing was done does not pass', () => {
  expect(judge({ journal: [], runs: [], isOver: true })).toMatchObject([{ rule: 'idle' }]);
});

test('a stack in keepers.log is a violation', () => {
  expect(findStacks('')).toEqual([]);
  expect(findStacks('TypeError: no\n    at look (/src/turns.ts:12:3)\n')).toMatchObject([{ rule: 'stack' }]);
});
