// The actions that give prompts and manage the queue. Each gives a word for what came of it.
import { setTimeout as delay } from 'node:timers/promises';
import * as tenure from '../../../dist/index.js';
import { LIMIT_MS, STANDSTILL_MS } from './agent.js';
import { WORDINGS } from './texts.js';
import { pickWeighted } from './weights.js';

export const wordFor = ({ status, code }) => code ?? status;

export function newPrompt(
  agent,
  random,
  planName = pickWeighted(random, agent.plans, ({ weight }) => weight),
) {
  const { steps, ...plan } = agent.plans[planName];
  const wording = random.chance(0.6) ? 'plain' : random.pick(Object.keys(WORDINGS));
  const prompt = agent.newText((mark) => WORDINGS[wording](mark, random), {
    awaitsReport: plan.awaitsReport,
  });
  const helper = (own) => agent.newText((mark) => mark, { steps: own, parent: prompt.number }).number;
  prompt.steps = steps({ random, helper, number: prompt.number, tool: agent.world.tool });
  prompt.facts = { ...plan, plan: planName, wording, mayBeCommand: wording === 'path' };
  return prompt;
}

/** Starts the call, and leaves it running after `patienceMs`, so that other actions fall into its midst. */
export async function give(agent, prompt, options, patienceMs) {
  const { number, text, facts } = prompt;
  agent.open.add(prompt);
  agent.note('prompt', { number, text, isQueued: options.queue ?? false, ...facts });
  const call = tenure.prompt({ id: agent.name, text, timeoutMs: LIMIT_MS, ...options });
  const heard = agent.track(call.then((result) => agent.hear(prompt, result)));
  await (patienceMs === undefined ? heard : Promise.race([heard, delay(patienceMs)]));
}

const patience = (random) => (random.chance(0.3) ? random.between(0, 300) : 2500);

export async function greet(agent) {
  const prompt = agent.newText(WORDINGS.plain, { facts: { plan: 'answer', wording: 'plain' } });
  await give(agent, prompt, { wait: true }, 0);
}

export const prompt = (agent, random) => give(agent, newPrompt(agent, random), {}, patience(random));

export const promptAndWait = (agent, random) =>
  give(agent, newPrompt(agent, random), { wait: true }, patience(random));

export const promptInHaste = (agent, random) =>
  give(agent, newPrompt(agent, random), {
    wait: random.chance(0.5),
    timeoutMs: Math.ceil(random.between(1, 400)),
  });

/** One at a time, so that their order is known. */
export const enqueue = (agent, random) => give(agent, newPrompt(agent, random), { queue: true });

/** Gets a turn going, for an action that is to cut into it. */
export async function stir(agent, random) {
  if (agent.open.size > 0 || random.chance(0.2)) return;
  const planName = random.pick(
    ['stall', 'stall', 'run', 'answer', 'ask', 'subagent'].filter((name) => name in agent.plans),
  );
  await give(agent, newPrompt(agent, random, planName), { wait: random.chance(0.5) }, 0);
  await delay(random.between(0, 900));
}

export function command(agent, random) {
  const text = random.pick(agent.ways.commands);
  const given = agent.newText(() => text, { facts: { isCommand: true, asks: true } });
  const isQueued = random.chance(0.3);
  return give(
    agent,
    given,
    isQueued ? { queue: true } : { wait: true },
    isQueued ? undefined : patience(random),
  );
}

export async function dequeue(agent, random) {
  const known = [...agent.open].filter(({ id }) => id);
  const which =
    known.length > 0 && random.chance(0.7) ? { promptIds: [random.pick(known).id] } : { all: true };
  const result = await tenure.removeFromQueue({ id: agent.name, ...which });
  for (const one of known)
    if (result.promptIds?.includes(one.id)) agent.note('removed', { number: one.number });
  return wordFor(result);
}

export const resume = async (agent) => wordFor(await tenure.resumeQueue({ id: agent.name }));

export async function askAgain(agent, random) {
  const old = random.pick(agent.closed);
  return old ? wordFor(await agent.ask(old, LIMIT_MS)) : 'none to ask of';
}

export async function interrupt(agent, random) {
  await stir(agent, random);
  agent.note('disturbance', { by: 'interrupt' });
  const result = await tenure.interrupt({ id: agent.name, timeoutMs: STANDSTILL_MS });
  if (result.code === 'timeout') agent.noteStandstill('interrupt did not end');
  agent.note('disturbance', { by: 'interrupt' });
  return wordFor(result);
}
