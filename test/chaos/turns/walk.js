// One agent's walk: which action comes next, and when the referee looks.
import { randomStream } from '../random.js';
import { answer, answerStale } from './answering.js';
import * as kills from './kills.js';
import * as person from './person.js';
import * as prompting from './prompting.js';
import { schedule } from './scheduling.js';
import { settle } from './settling.js';
import * as sleeping from './sleeping.js';
import * as spending from './spending.js';
import * as troubles from './troubles.js';
import { pickWeighted } from './weights.js';

const MOST_OPEN = 5;
const SETTLE_EVERY = 25;

const when =
  (holds, weight, otherwise = 0) =>
  (agent) =>
    holds(agent) ? weight : otherwise;
const hasDialog = ({ activity }) => activity.dialog?.options.length > 0;
const hasDraft = ({ draft }) => draft !== undefined;
const hasOpen = ({ open }) => open.size > 0;
const continues = (agent) => agent.continues;
const isUp = ({ relaunchesDue }) => relaunchesDue === 0;
const shared = (weight) => (agent) => (isUp(agent) ? weight / agent.world.agents.length : 0);
const isAtRest = (agent) => person.mayType(agent) && !hasOpen(agent);

// A relaunch costs as much as ten other actions, and a keeper's end brings one for every agent.
// One that waits for much counts as several `steps`. `needs` names an ability in the docs' table.
const ACTIONS = {
  prompt: { weight: 9, act: prompting.prompt },
  'prompt --wait': { weight: 16, act: prompting.promptAndWait },
  'prompt --timeout': { weight: 3, act: prompting.promptInHaste },
  'prompt --queue': { weight: 16, act: prompting.enqueue },
  'slash command': { weight: 4, act: prompting.command },
  'queue rm': { weight: when(hasOpen, 6, 1), act: prompting.dequeue },
  'queue resume': { weight: when(hasOpen, 6, 1), act: prompting.resume },
  'wait --prompt': { weight: 3, act: prompting.askAgain },
  interrupt: { weight: 6, needs: 'interrupt', act: prompting.interrupt },
  answer: { weight: when(hasDialog, 130), act: answer },
  'answer with a stale id': { weight: when(hasDialog, 25, 1), act: answerStale },
  'type a draft': { weight: when(person.mayType, 7), act: person.draft },
  'erase the draft': { weight: when(hasDraft, 20), act: person.eraseDraft },
  'submit the draft': { weight: when(hasDraft, 20), act: person.submitDraft },
  'type a prompt': { weight: when(person.mayType, 7), act: person.typePrompt },
  'press Esc': { weight: when(hasDraft, 0, 3), act: person.escape },
  'change the mode': { weight: when(isAtRest, 6), act: person.changeMode },
  resize: { weight: 4, act: person.resize },
  'kill the program': { weight: when(isUp, 1), act: kills.killProgram },
  'kill the keeper': { weight: shared(2), act: kills.killKeeper },
  'kill the supervisor': { weight: 0.7, act: kills.killSupervisor },
  'kill all three': { weight: shared(1), act: kills.killAll },
  sleep: { weight: 2, needs: 'sleep', act: sleeping.sleepNow },
  'sleep and wake': { weight: 1, steps: 6, needs: 'sleep', act: sleeping.sleepAndWake },
  'sleep in spite of something': { weight: 0.8, steps: 4, needs: 'sleep', act: sleeping.sleepInSpite },
  'count a turn': { weight: 0.6, steps: 2, needs: 'usage', act: spending.countTurn },
  'spend the budget': { weight: 0.6, steps: 5, needs: 'usage', act: spending.spendBudget },
  schedule: { weight: 0.6, steps: 5, act: schedule },
  'get stuck': { weight: 0.6, steps: 4, act: troubles.getStuck },
  'crash in a turn': { weight: when(continues, 0.6), steps: 6, needs: 'resume', act: troubles.crashInTurn },
  'fail in a turn': { weight: when(continues, 0.6), steps: 4, act: troubles.failInTurn },
};

/** A kind that has not had its turn is favoured, so that a short walk has most of them too. */
function pickAction(agent, random) {
  const { program, world } = agent;
  const name = pickWeighted(random, ACTIONS, ({ weight, steps, needs }, kind) => {
    if (needs && !agent.can[needs]) return 0;
    const own = typeof weight === 'function' ? weight(agent) : weight;
    return world.tried.has(`${program} ${kind}`) ? own : own * (steps ? 15 : 6);
  });
  world.tried.add(`${program} ${name}`);
  return name;
}

/** Gives the violations. It stops at the first, so that the screen is still as it was. */
export async function walk(agent, seed, count) {
  try {
    await prompting.greet(agent);
    await settle(agent, randomStream(seed, agent.name));
    for (let step = 1, settledAt = 0; step <= count && agent.violations(false).length === 0; step += 1) {
      // A stream for each step, so that timing cannot shift the choices of later ones.
      const random = randomStream(seed, `${agent.name} ${step}`);
      await agent.look();
      const name = pickAction(agent, random);
      agent.note('action', { step, name });
      const result = await ACTIONS[name].act(agent, random);
      step += (ACTIONS[name].steps ?? 1) - 1;
      if (result) agent.note('result', { name, result });
      if (agent.draft) await person.checkDraft(agent);
      if (agent.failure) throw agent.failure;

      const { state, kind, dialog } = agent.activity;
      const needsHelp =
        state === 'blocked' && !dialog && !(kind === 'draft' && agent.draft) && random.chance(0.5);
      const isDue = agent.open.size >= MOST_OPEN || step - settledAt >= SETTLE_EVERY || step >= count;
      if (!needsHelp && !isDue) continue;
      await settle(agent, random);
      if (agent.can.usage) await spending.readUsage(agent);
      settledAt = step;
    }
  } catch (error) {
    return [...agent.violations(false), { rule: 'halted', detail: error.stack }];
  }
  const found = agent.violations(false);
  return found.length > 0 ? found : agent.violations(true);
}
