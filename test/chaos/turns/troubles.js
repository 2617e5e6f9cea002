// The actions in which a turn stands still, or ends badly and is to go on.
import * as tenure from '../../../dist/index.js';
import { crashProgram, killAllAtOnce } from './kills.js';
import { markOf } from './marks.js';
import { give } from './prompting.js';
import { comeToRest, expectThat, holdTurn, plainPrompt, takeTurn, watchForKills } from './scenes.js';

const STUCK_AFTER_MS = 1000;

export async function getStuck(agent, random) {
  await comeToRest(agent, random);
  await agent.declare(`stuck-after "${STUCK_AFTER_MS}ms"`);
  const wasKilled = watchForKills(agent);
  const turn = await holdTurn(agent);
  const isStuck = async () => (await agent.look()).kind === 'stuck';
  const isOver = () => wasKilled() || turn.prompt.isOver;
  const isShown = turn && (await expectThat(agent, 'the turn is shown as stuck', isStuck, isOver));
  if (isShown) agent.note('shown stuck', { number: turn.prompt.number, afterMs: STUCK_AFTER_MS });
  await agent.declare();
  turn?.release();
  // Or the walk would press Esc, as a person might.
  await expectThat(agent, 'it is no longer shown as stuck', async () => !(await isStuck()));
  await comeToRest(agent, random);
  return isShown ? 'shown' : 'cut off';
}

async function expectContinuation(agent, random, from, wasKilled) {
  const hasCome = () => agent.journal.slice(from).some(({ continuation }) => continuation);
  const look = async () => (await agent.look(), hasCome());
  const isOver = () => wasKilled() || agent.activity.state === 'blocked';
  const hasGoneOn = await expectThat(agent, 'it is told to go on', look, isOver);
  await comeToRest(agent, random);
  return hasGoneOn ? 'went on' : 'cut off';
}

export async function crashInTurn(agent, random) {
  await comeToRest(agent, random);
  await takeTurn(agent, random);
  const wasKilledEarly = watchForKills(agent);
  const turn = await holdTurn(agent);
  if (!turn) return 'cut off';
  // A turn that left no record may never have begun.
  const isRecorded = async () =>
    JSON.stringify(await tenure.transcript({ id: agent.name })).includes(markOf(turn.prompt.number));
  await expectThat(agent, 'the transcript has the prompt', isRecorded, wasKilledEarly);
  const [from, kills] = [agent.journal.length, agent.kills];
  const isUp =
    !wasKilledEarly() && (await (random.chance(0.25) ? killAllAtOnce : crashProgram)(agent, random));
  turn.release();
  // A worker outlives its killed launcher for a moment, and may finish the turn.
  const isDone = () =>
    agent.journal.some((one) => one.number === turn.prompt.number && one.outcome === 'done');
  return isUp
    ? expectContinuation(agent, random, from, () => agent.kills > kills + 1 || isDone())
    : 'cut off';
}

export async function failInTurn(agent, random) {
  await comeToRest(agent, random);
  const [from, wasKilled] = [agent.journal.length, watchForKills(agent)];
  const refusal = agent.ways.usageLimit?.(Math.ceil(Date.now() / 1000) + 2) ?? agent.ways.tooMany;
  const prompt = plainPrompt(agent, 'refuse for a while', [{ error: 'not now', ...refusal }], {
    fails: true,
  });
  await give(agent, prompt, { queue: true });
  return expectContinuation(agent, random, from, wasKilled);
}
