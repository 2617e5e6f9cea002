// The actions that answer dialogs.
import { setTimeout as delay } from 'node:timers/promises';
import * as tenure from '../../../dist/index.js';
import { LIMIT_MS } from './agent.js';
import { wordFor } from './prompting.js';

function choose({ options }, random, { opensField }) {
  const numbersOf = (effect) =>
    options.flatMap((option, index) => (option.effect === effect ? index + 1 : []));
  const [allow] = numbersOf('allow');
  const words = `words ${Math.floor(random.between(0, 1e6))}`;
  if (allow)
    return random.pick([
      { way: 'allow', input: { decision: 'allow' }, permits: true },
      { way: 'allow', input: { decision: 'allow' }, permits: true },
      { way: 'option that allows', input: { options: [allow] }, permits: true },
      { way: 'deny', input: { decision: 'deny' }, denies: true },
      { way: 'deny with a reason', input: { decision: 'deny', reason: words }, denies: true, words },
    ]);
  const choices = numbersOf('choose');
  if (/^(Submit answers|Enter to submit)$/.test(options[0]?.label))
    return { way: 'option', input: { options: [1] } };
  if (random.chance(0.1)) return { way: 'deny', input: { decision: 'deny' }, denies: true };
  if (choices.length === 0 || random.chance(0.35)) return { way: 'text', input: { text: words }, words };
  // Where only one can be chosen, two must be refused.
  if (random.chance(0.2)) return { way: 'two options', input: { options: choices.slice(0, 2) } };
  const option = random.pick(choices);
  const { label } = options[option - 1];
  return { way: 'option', input: { options: [option] }, words: label === opensField ? undefined : label };
}

/** Answers the dialog that was up at the last look, which may have gone since. */
export async function answer(agent, random) {
  const { dialog } = agent.activity;
  const { way, input, permits, denies, words } = choose(dialog, random, agent.ways);
  const [, digits] = /(?:note|Colour)\s+(\d+)/.exec(dialog.request) ?? [];
  const number = digits && Number(digits);
  const wait = random.chance(0.3);
  // Before the call, since the tool may run before it returns.
  if (permits) agent.note('permit', { number, dialog: dialog.id });
  if (denies) agent.note('disturbance', { by: 'deny' });
  const open = [...agent.open];
  const call = tenure.answer({ id: agent.name, dialog: dialog.id, ...input, wait, timeoutMs: LIMIT_MS });
  const heard = call.then((result) => {
    const isUntyped = result.code === 'usage' || 'screen' in result;
    const isTaken = !isUntyped && result.status !== 'error';
    const { status, code, message } = result;
    agent.note('answer', {
      number,
      dialog: dialog.id,
      way,
      words,
      permits,
      isUntyped,
      isTaken,
      status,
      code,
      message,
    });
    if (denies) agent.note('disturbance', { by: 'deny' });
    if (isTaken) agent.answeredDialogs.push(dialog.id);
    const prompt = open.find(({ id }) => id && id === result.promptId);
    if (prompt && result.outcome) agent.hear(prompt, result);
    return `${way}: ${isTaken ? 'answered' : wordFor(result)}`;
  });
  agent.track(heard);
  // Now and then the next action, such as a kill or a second answer, comes while the keys are on their way.
  return random.chance(0.1) ? delay(random.between(0, 1200), `${way}: left running`) : heard;
}

/** An allow that comes late must not reach whatever is up by then. */
export async function answerStale(agent, random) {
  const dialog = random.pick([...agent.answeredDialogs.slice(-2), 'never-given']);
  const result = await tenure.answer({ id: agent.name, dialog, decision: 'allow', timeoutMs: LIMIT_MS });
  agent.note('stale answer', { dialog, status: result.status });
  return wordFor(result);
}
