// The rule for prompts, held against made-up conversations whose truth is known.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TurnLog } from '../../../src/adapters/turn-log.js';
import { judge, PATIENCE_MS } from '../../../src/runtime/prompts/verdict.js';

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) };
const TEXT = 'fix the test';
const TYPED_AT_MS = 1_000_000;
const LONGEST_PATIENCE_MS = Math.max(...Object.values(PATIENCE_MS));

const turn = fc.record({
  calls: fc.nat(2),
  finalParts: fc.integer({ min: 1, max: 3 }),
  isCutShort: fc.boolean(),
  hasCommandWithin: fc.boolean(),
  end: fc.constantFrom('done', 'done', 'done', 'error', 'interrupted', 'none'),
});

/** Turns of others lie before and after the prompt's own. Those before may have the same text. */
const story = fc.record({
  before: fc.array(turn, { maxLength: 2 }),
  fate: fc.constantFrom('taken', 'taken', 'taken', 'refused', 'lost'),
  own: turn,
  /** The turns in which its subagent reports, each of which but the last starts another. */
  followUps: fc.array(turn, { maxLength: 2 }),
  between: fc.array(turn, { maxLength: 2 }),
  after: fc.array(turn, { maxLength: 2 }),
});

const surroundings = fc.record({
  reports: fc.record({
    hasWorked: fc.boolean(),
    ending: fc.option(
      fc.record({ state: fc.constantFrom('idle', 'done', 'error'), message: fc.constant(null) }),
    ),
    restedMs: fc.option(fc.constantFrom(0, 500, 3000, 6000, 20_000, LONGEST_PATIENCE_MS)),
  }),
  screen: fc.record({
    wasInterrupted: fc.boolean(),
    isBoxEmpty: fc.boolean(),
    wasErased: fc.boolean(),
    hasShownMenu: fc.boolean(),
    complaint: fc.option(fc.constant('no such command')),
  }),
  exit: fc.option(fc.constant('killed by SIGKILL')),
});

const QUIET = {
  reports: { hasWorked: true, ending: null, restedMs: null },
  screen: {
    wasInterrupted: false,
    isBoxEmpty: false,
    wasErased: false,
    hasShownMenu: false,
    complaint: null,
  },
  exit: null,
};

/** Gives the transcript, and the truth: the outcome, the answer, and how many items it takes to know. */
function write({ before, fate, own, followUps, between, after }) {
  const items = [];
  let clock = 0;
  const add = (item) => items.push({ ...item, at: new Date((clock += 1000)).toISOString() });
  const addTurn = ({ calls, finalParts, isCutShort, hasCommandWithin, end }, start, helper) => {
    start.forEach(add);
    for (let call = 0; call < calls + (helper ? 1 : 0); call += 1) {
      add({ role: 'assistant', text: `interim ${clock}` });
      add({ role: 'call', call: { id: `call ${clock}`, request: 'Bash {}' } });
    }
    if (helper) add({ role: 'helper', id: helper });
    if (hasCommandWithin) add({ role: 'user', text: '/context', isCommand: true });
    const parts = Array.from({ length: end === 'done' ? finalParts : 0 }, (_, at) => `final ${clock}.${at}`);
    for (const text of parts)
      add({
        role: 'assistant',
        text,
        stop: text === parts.at(-1) ? 'finished' : isCutShort ? 'cut-short' : undefined,
      });
    const saidAt = items.length;
    if (end === 'error') add({ role: 'error', text: 'overloaded' });
    if (end !== 'none') add({ role: 'turn-end', isInterrupted: end === 'interrupted' });
    const outcome = { done: 'done', error: 'failed', interrupted: 'interrupted', none: undefined }[end];
    return { outcome, answer: parts.join(isCutShort ? '' : '\n\n'), saidAt, knownAt: items.length };
  };
  const addOthers = (turns, text) => turns.forEach((one) => addTurn(one, [{ role: 'user', text }]));

  addOthers(before, TEXT);
  clock = TYPED_AT_MS;
  let truth = { outcome: undefined, knownAt: Infinity };
  const helpers = [];
  if (fate === 'refused') truth = { outcome: 'failed', knownAt: add({ role: 'refusal', reason: 'a hook' }) };
  if (fate === 'taken')
    truth = addTurn(own, [{ role: 'user', text: ` ${TEXT}\n` }], followUps[0] && 'helper 0');
  const othersTypedAtMs = clock + 1;
  for (const [at, followUp] of followUps.entries()) {
    if (truth.outcome !== 'done') break;
    addOthers(between, 'something else');
    const id = `helper ${at}`;
    helpers.push({ id, reportsAt: items.length + 2 });
    const start = [{ role: 'turn-start' }, { role: 'work-end', id }];
    truth = addTurn(followUp, start, followUps[at + 1] && `helper ${at + 1}`);
  }
  addOthers(after, `${TEXT}, please`);
  return { items, truth, othersTypedAtMs, helpers };
}

function verdictAt({ items, othersTypedAtMs, helpers }, length, { reports, ...rest }, more) {
  const log = new TurnLog();
  for (const item of items.slice(0, length)) log.add(item);
  const parts = helpers.filter(({ reportsAt }) => length < reportsAt).map(({ id }) => id);
  const transcript = { turns: log.turns, problem: null };
  const typed = { text: TEXT, typedAtMs: TYPED_AT_MS, othersTypedAtMs, withheld: null };
  return judge({ ...typed, transcript, reports: { ...reports, parts }, ...rest, ...more });
}

/** Checks each story at each length of its transcript, since any part of it may be still unwritten. */
function forAll(check) {
  const property = fc.property(story, surroundings, (told, around) => {
    const written = write(told);
    for (let length = 0; length <= written.items.length; length += 1) check(written, length, around);
  });
  fc.assert(property, RUNS);
}

test("done needs the program's record of this text and this turn's end, and has that turn's last words", () => {
  let seen = 0;
  forAll((written, length, around) => {
    const { ending } = verdictAt(written, length, around);
    if (ending?.outcome !== 'done') return;
    seen += 1;
    const { outcome, answer, saidAt } = written.truth;
    if (outcome !== 'done' || length < saidAt || ending.answer !== answer)
      expect.fail(JSON.stringify({ length, ending }));
  });
  expect(seen).toBeGreaterThan(RUNS.numRuns / 2);
});

test('once the transcript has the end, it decides, whatever is reported or shown or comes later', () => {
  forAll((written, length, around) => {
    const { outcome, knownAt } = written.truth;
    if (outcome && length >= knownAt && verdictAt(written, length, around).ending?.outcome !== outcome)
      expect.fail(`not ${outcome} at ${length}`);
  });
});

test('while the program works and the transcript has no end, there is no outcome', () => {
  forAll((written, length) => {
    const { outcome, knownAt } = written.truth;
    if (outcome && length < knownAt && verdictAt(written, length, QUIET).state === 'ended')
      expect.fail(`ended at ${length}`);
  });
});

test('each prompt gets an outcome when its program ends or rests, and each but done has a cause', () => {
  forAll((written, length, around) => {
    const { state, ending } = verdictAt(written, length, around);
    const hasRested = around.reports.restedMs === LONGEST_PATIENCE_MS && state !== 'handed-off';
    if ((around.exit !== null || hasRested) && !ending) expect.fail(`still ${state} at ${length}`);
    if (ending && ending.outcome !== 'done' && (!ending.cause || ending.answer !== null))
      expect.fail(JSON.stringify(ending));
  });
});

test('a prompt that was never submitted has failed, and one without a transcript is never done', () => {
  forAll((written, length, around) => {
    const withheld = verdictAt(written, length, around, { withheld: 'no Enter' }).ending;
    const unread = verdictAt(written, length, around, {
      transcript: { turns: [], problem: 'unreadable' },
    }).ending;
    if (withheld?.outcome !== 'failed' || unread?.outcome === 'done')
      expect.fail(JSON.stringify({ withheld, unread }));
  });
});

test('without an adapter, done needs a report of the end, and a command is done only if its box took it', () => {
  const nothing = { items: [], othersTypedAtMs: Infinity, helpers: [] };
  const property = fc.property(surroundings, (around) => {
    const { reports, screen, exit } = around;
    if (verdictAt(nothing, 0, around, { transcript: null }).ending?.outcome === 'done')
      expect(['done', ...(screen.wasInterrupted ? [] : ['idle'])]).toContain(reports.ending?.state);
    if (verdictAt(nothing, 0, around, { text: '/ps' }).ending?.outcome === 'done')
      expect({ ...screen, exit }).toMatchObject({
        isBoxEmpty: true,
        wasErased: false,
        complaint: null,
        exit: null,
      });
  });
  fc.assert(property, RUNS);
});
