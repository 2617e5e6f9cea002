// What the actions for an agent that is left alone have in common. Each begins at rest, and waits for what it expects.
import { setTimeout as delay } from 'node:timers/promises';
import * as tenure from '../../../dist/index.js';
import { STANDSTILL_MS } from './agent.js';
import { give } from './prompting.js';
import { settle } from './settling.js';
import { WORDINGS } from './texts.js';

/** Tells whether another agent's action has killed this one's keeper since. */
export function watchForKills(agent) {
  const from = agent.journal.length;
  const wasDue = agent.relaunchesDue > 0;
  return () => wasDue || agent.journal.slice(from).some(({ by }) => by === 'kill');
}

/** Gives what `look` gives once that is something, or undefined when `isOver`. If neither comes, that is a standstill. */
export async function expectThat(agent, what, look, isOver = () => false) {
  for (const endMs = Date.now() + STANDSTILL_MS; Date.now() < endMs; await delay(100)) {
    if (agent.failure) throw agent.failure;
    const found = await look();
    if (found) return found;
    if (isOver()) return undefined;
  }
  await agent.look();
  agent.noteStandstill(`it never came that ${what}`);
  throw new Error('the action cannot go on');
}

export const hasArrived = (agent, { number }) =>
  agent.journal.some(({ type, history }) => type === 'request' && history.includes(number));

/** With nothing open, nothing queued, no pause and no draft. */
export function comeToRest(agent, random) {
  return expectThat(agent, 'it is at rest', async () => {
    await settle(agent, random, { leavesDraft: false });
    if (agent.journal.at(-1).type === 'standstill') throw new Error('the action cannot begin');
    const { queue, lastTurn } = await agent.show();
    if (queue.paused !== null) await tenure.resumeQueue({ id: agent.name });
    const isIdle = queue.waiting === 0 && !queue.continuesAt && lastTurn?.outcome !== null;
    return queue.paused === null && isIdle && agent.relaunchesDue === 0;
  });
}

export function plainPrompt(agent, plan, steps = [], facts = {}) {
  return agent.newText(WORDINGS.plain, { steps, facts: { plan, wording: 'plain', ...facts } });
}

/** A whole turn, after which there is a conversation to resume. */
export async function takeTurn(agent, random, prompt = plainPrompt(agent, 'answer')) {
  await give(agent, prompt, { wait: true }, 0);
  await comeToRest(agent, random);
}

/** Begins a turn in which the model keeps its answer back until `release`. Undefined if it never got the prompt. */
export async function holdTurn(agent) {
  const hold = { isReleased: false };
  const prompt = plainPrompt(agent, 'hold its answer', [{ hold }]);
  const release = () => void (hold.isReleased = true);
  const wasKilled = watchForKills(agent);
  await give(agent, prompt, { wait: true }, 0);
  const look = async () => (await agent.look(), hasArrived(agent, prompt));
  const isOver = () => prompt.isOver || wasKilled() || agent.activity.state === 'blocked';
  return (await expectThat(agent, 'the model has the prompt', look, isOver))
    ? { prompt, release }
    : release();
}
