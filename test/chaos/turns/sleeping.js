// The actions that put an agent to sleep. Each wakes it again, since the others need a terminal.
import * as tenure from '../../../dist/index.js';
import { LIMIT_MS } from './agent.js';
import { draft, eraseDraft, mayType, whileAttached } from './person.js';
import { give, newPrompt, stir, wordFor } from './prompting.js';
import { comeToRest, expectThat, holdTurn, plainPrompt, takeTurn, watchForKills } from './scenes.js';
import { scheduleSoon } from './scheduling.js';

/** `obstacle` is what the walk knows to be there. Gives whether it may be asleep. */
async function trySleep(agent, obstacle, wasKilled) {
  const result = await tenure.sleep({ id: agent.name, timeoutMs: LIMIT_MS });
  const { status, code, message } = result;
  agent.note('sleep', { obstacle: wasKilled() ? undefined : obstacle, status, code, message });
  return code !== 'in-use';
}

const isAwake = async (agent) => (await agent.launch()) && (await agent.look()).state !== 'unknown';

const WAKERS = {
  prompt: (agent) => give(agent, plainPrompt(agent, 'answer'), { wait: true }, 0),
  async queue(agent) {
    await tenure.resumeQueue({ id: agent.name });
    await give(agent, plainPrompt(agent, 'answer'), { queue: true });
    // A turn that has just been judged may have paused it again.
    await tenure.resumeQueue({ id: agent.name });
  },
  attach: (agent) =>
    whileAttached(agent, { columns: 120, rows: 40 }, (hasEnded) =>
      expectThat(agent, 'attach wakes it', async () => hasEnded() || (await isAwake(agent))),
    ),
  async mail(agent) {
    const [from, wasKilled] = [agent.journal.length, watchForKills(agent)];
    const sent = await tenure.sendMessage({ to: agent.name, as: agent.name, subject: 'news', body: 'news' });
    if (!sent.filename) throw new Error(`message send: ${sent.message}`);
    const isTold = () => agent.journal.slice(from).some(({ isMail }) => isMail);
    await expectThat(agent, 'it is told of its mail', isTold, wasKilled);
    await expectThat(agent, 'mail wakes it', () => isAwake(agent));
    await tenure.archiveMessage({ id: agent.name, filename: sent.filename });
  },
  async schedule(agent, random) {
    if (!(await scheduleSoon(agent, random))) await WAKERS.prompt(agent);
  },
};

async function wakeBy(way, agent, random) {
  await WAKERS[way](agent, random);
  await expectThat(agent, `${way} wakes it`, () => isAwake(agent));
  return `woken by ${way}`;
}

/** At any moment, so that it meets whatever the walk has going on. */
export async function sleepNow(agent, random) {
  const wasKilled = watchForKills(agent);
  if (random.chance(0.5)) await stir(agent, random);
  const isAsleep = await trySleep(agent, agent.draft && 'a draft', wasKilled);
  return isAsleep ? wakeBy(random.pick(['prompt', 'queue']), agent, random) : 'refused';
}

/** Each makes something that a sleep would lose, and calls `attempt` while that is there. */
const OBSTACLES = {
  async 'a turn'(agent, random, attempt) {
    const turn = await holdTurn(agent);
    if (turn) await attempt().finally(turn.release);
  },
  async 'a dialog'(agent, random, attempt) {
    const prompt = newPrompt(agent, random, 'ask');
    await give(agent, prompt, { wait: true }, 0);
    const isBlocked = async () => (await agent.look()).state === 'blocked';
    await expectThat(agent, 'it asks', isBlocked, () => prompt.isOver);
    if (agent.activity.dialog) await attempt();
  },
  async 'a draft'(agent, random, attempt) {
    if (!mayType(agent) || (await draft(agent, random)) !== 'typed') return;
    await attempt();
    await eraseDraft(agent);
  },
  async 'a job'(agent, random, attempt) {
    const prompt = plainPrompt(agent, 'job');
    prompt.steps = [agent.ways.job(`sh ${agent.world.tool} ${prompt.number} 0`)];
    const release = agent.world.holdTool(prompt.number);
    await takeTurn(agent, random, prompt);
    if (agent.world.runsTool(prompt.number)) await attempt();
    release();
  },
  async 'a viewer'(agent, random, attempt) {
    const columns = (await agent.screen())?.columns === 130 ? 131 : 130;
    await whileAttached(agent, { columns, rows: 40 }, async (hasEnded, hasSize) => {
      await expectThat(agent, 'the viewer is attached', () => hasEnded() || hasSize());
      if (!hasEnded()) await attempt();
    });
  },
};

export async function sleepInSpite(agent, random) {
  await comeToRest(agent, random);
  await takeTurn(agent, random);
  const isPossible = (name) =>
    ({ 'a job': 'job' in agent.plans, 'a dialog': 'ask' in agent.plans })[name] ?? true;
  const [obstacle, wasKilled] = [
    random.pick(Object.keys(OBSTACLES).filter(isPossible)),
    watchForKills(agent),
  ];
  let isAsleep = false;
  await OBSTACLES[obstacle](
    agent,
    random,
    async () => (isAsleep = await trySleep(agent, obstacle, wasKilled)),
  );
  if (isAsleep) await wakeBy('prompt', agent, random);
  await comeToRest(agent, random);
  return obstacle;
}

export async function sleepAndWake(agent, random) {
  await comeToRest(agent, random);
  const wasKilled = watchForKills(agent);
  await takeTurn(agent, random);
  const { staysAwake } = agent.ways;
  const mayBeHeld = staysAwake && agent.journal.some(staysAwake.after);
  const isByItself = random.chance(0.3) && !mayBeHeld;
  const isHeld = () => mayBeHeld && staysAwake.reason.test(refusal ?? '');
  if (isByItself) await agent.declare('sleep-after "500ms"');
  let refusal;
  const fallsAsleep = async () => {
    if (isByItself) return (await agent.show()).state === 'asleep';
    const result = await tenure.sleep({ id: agent.name, timeoutMs: LIMIT_MS });
    if (result.message !== refusal) agent.note('stays awake', { message: (refusal = result.message) });
    return wordFor(result) === 'asleep' || isHeld();
  };
  // A job of an earlier turn keeps it awake for a few seconds.
  const isAsleep = await expectThat(agent, 'it falls asleep', fallsAsleep, wasKilled);
  if (isByItself) await agent.declare();
  if (isHeld()) return 'held by what a resume would lose';
  if (!isAsleep) return wakeBy('prompt', agent, random);
  agent.note('sleep', { status: 'asleep' });
  if (random.chance(0.3)) await agent.world.killSupervisor(random.between(0, 300));
  await Promise.all([agent.screen(), tenure.transcript({ id: agent.name })]);
  agent.note('looked', { state: (await agent.show()).state });

  const way = random.pick(Object.keys(WAKERS));
  await wakeBy(way, agent, random);
  await comeToRest(agent, random);
  if (way === 'schedule') await agent.declare();
  // So that the model shows which conversation it is.
  if (way === 'attach') await takeTurn(agent, random);
  return `woken by ${way}`;
}
