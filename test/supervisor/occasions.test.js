import { expect, test } from 'vitest';
import { Occasions } from '../../src/supervisor/notify/occasions.js';

const event = (type, details, message = type) => ({
  at: '2030-01-01T00:00:00Z',
  type,
  runtimeId: 'pine',
  message,
  details,
});
const state = (name, more) => event('activity', { state: name, kind: null, message: null, ...more }, name);
const asks = (dialogId, request, message = request) =>
  state('blocked', { kind: 'permission', message, dialogId, request });
const turn = (outcome, more) =>
  event('turn', { outcome, promptId: 'p', cause: 'why', waiting: 0, ...more }, outcome);
const cut = (waiting = 0) => turn('interrupted', { isCutShort: true, waiting });
const exit = (exitCode) => event('exit', { exitCode });
const [WORKING, ORDER] = [state('working'), event('signal', { reason: 'ordered' })];

/** With `isLate`, each event comes only after the one before has been told. */
function tell(events, isLate) {
  const occasions = new Occasions();
  const take = (one) => occasions.take({ ...one });
  const news = isLate ? events.map((one) => take(one)()) : events.map(take).map((judge) => judge());
  return news.filter(Boolean);
}

test.each([
  ['an API error', [turn('failed'), state('error')], ['error']],
  ['the same, in the other order', [state('error'), turn('failed')], ['error']],
  ['an error, and then a refusal', [turn('failed'), state('error'), turn('failed')], ['error', 'failed']],
  [
    'two errors',
    [turn('failed'), state('error'), WORKING, turn('failed'), state('error')],
    ['error', 'error'],
  ],
  ['two refusals', [turn('failed'), turn('failed')], ['failed', 'failed']],
  ['an unknown end', [turn('unknown'), state('done')], ['unknown']],
  ['an interruption', [turn('interrupted'), state('idle')], []],
  ['one that pauses the queue', [turn('interrupted', { waiting: 2 })], ['interrupted']],
  ['a crash', [cut(2), exit(1)], ['exit; its turn was cut short; 2 queued, and paused']],
  ['a crash under two turns', [cut(), cut(), exit(1)], ['exit; its turn was cut short']],
  ['a good exit in a turn', [cut(), exit(0)], ['interrupted']],
  ['a reboot', [cut(), event('launch', {})], ['interrupted']],
  ['a crash in a shell, and a later one', [cut(), state('idle'), exit(1)], ['interrupted', 'exit']],
  ['an ordered stop', [cut(), exit(1), ORDER], []],
  ['an ordered stop with a queue', [ORDER, cut(1), exit(1)], ['interrupted']],
])('%s', (_, events, messages) => {
  expect(tell([WORKING, ...events])).toMatchObject(
    messages.map((message) => ({ occasion: 'failed', message })),
  );
});

test.each([
  [[turn('failed'), state('error')]],
  [[state('error'), turn('failed')]],
  [[cut(), exit(1)]],
  [[exit(null), cut()]],
])('a failure whose second event comes late is still told once (%#)', (events) => {
  expect(tell([WORKING, ...events], true)).toMatchObject([{ occasion: 'failed' }]);
});

test('a turn that the program began itself is told once, with its answer if that comes in time', () => {
  const [bare, answered] = [state('done'), state('done', { promptId: null, answer: 'tick' })];
  const answers = (events, isLate) => tell(events, isLate).map(({ details }) => details.answer);
  const tick = [WORKING, bare, WORKING, answered];
  expect(answers([...tick, ...tick])).toEqual(['tick', 'tick']);
  expect(answers(tick, true)).toEqual([undefined]);
  // These are turns of their own.
  expect(answers([...tick, WORKING, answered])).toEqual(['tick', 'tick']);
  for (const next of [bare, state('done', { promptId: 'p' }), { ...answered, at: '2030-01-01T00:01:00Z' }])
    expect(answers([WORKING, bare, WORKING, next])).toHaveLength(2);
});

test("an exit is told with its turn's id, and keeps its own fields", () => {
  expect(tell([WORKING, cut(), exit(1)])[0].details).toEqual({
    promptId: 'p',
    outcome: 'interrupted',
    isCutShort: true,
    waiting: 0,
    exitCode: 1,
  });
});

test.each([
  ['a second dialog with the same words', [asks('a', 'rm x'), asks('b', 'rm x')], ['a', 'b']],
  ['one dialog under two headings', [asks('a', 'rm x'), asks('a', 'rm x', 'Bash: rm x')], ['a']],
  ['words that come after the state', [asks('a', '', null), asks('b', 'rm x')], ['b']],
])('%s', (_, events, ids) => {
  expect(tell([WORKING, ...events]).map(({ message }) => message)).toEqual(
    ids.map((id) => `blocked (permission): rm x (dialog ${id})`),
  );
});
