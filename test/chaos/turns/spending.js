// The actions that count tokens and limit them.
import * as tenure from '../../../dist/index.js';
import { give } from './prompting.js';
import { comeToRest, expectThat, plainPrompt, takeTurn, watchForKills } from './scenes.js';

/** Far more than what a job's end or a subagent may spend meanwhile. */
const DEAR = { input: 9000, created: 0, cached: 500, output: 1000 };
const DEAR_TOKENS = DEAR.input + DEAR.output;
const INTERRUPT_COMES_MS = 45_000;

const runTool = (agent, usage) => ({ command: `sh ${agent.world.tool} 0 0`, usage });

/** `isQuiet`: nothing but whole turns has happened since the last reading. */
export async function readUsage(agent, isQuiet = false) {
  const from = agent.journal.length;
  const { total, unknown, message } = await tenure.usage({ id: agent.name });
  if (!total) throw new Error(`usage: ${message}`);
  const { inputTokens, cachedInputTokens, outputTokens } = total.atLeast ?? total;
  const tokens = [inputTokens, cachedInputTokens, outputTokens].map((count) => count ?? 0);
  agent.note('usage', { from, tokens, unknown: unknown.map((one) => one.message), isQuiet });
  return tokens[0] + tokens[2];
}

export async function countTurn(agent, random) {
  await comeToRest(agent, random);
  // The first leaves no earlier response that may be recorded late.
  await readUsage(agent);
  await readUsage(agent);
  const wasKilled = watchForKills(agent);
  await takeTurn(agent, random, plainPrompt(agent, 'run', [runTool(agent)]));
  await readUsage(agent, !wasKilled());
}

/** The model would go on for ever, but takes its time over the response after the one that spends the budget. */
export async function spendBudget(agent, random) {
  await comeToRest(agent, random);
  const responses = random.pick([1, 2]);
  const tokens = (await readUsage(agent)) + (responses - 0.5) * DEAR_TOKENS;
  await agent.declare(`budget { tokens ${tokens} }`);
  const wasKilled = watchForKills(agent);
  const hold = { isReleased: false };
  const release = () => (hold.isReleased = true);
  setTimeout(release, INTERRUPT_COMES_MS).unref();
  const steps = [...Array(responses).fill(runTool(agent, DEAR)), { ...runTool(agent, DEAR), hold }];
  const spender = plainPrompt(agent, 'overspend', steps, { mayFail: true });
  const behind = plainPrompt(agent, 'answer');
  agent.note('budget', { number: spender.number, responses });
  await give(agent, spender, { queue: true });
  await give(agent, behind, { queue: true });
  if (random.chance(0.3)) agent.track(agent.world.killSupervisor(random.between(0, 1000)));
  const isEnded = async () => (await agent.look(), spender.isOver);
  await expectThat(
    agent,
    'the turn that spends the budget ends',
    isEnded,
    () => wasKilled() || agent.activity.dialog,
  );

  const isSpent = spender.isOver && (await readUsage(agent)) >= tokens;
  if (isSpent) {
    await tenure.resumeQueue({ id: agent.name });
    const refused = plainPrompt(agent, 'answer');
    await give(agent, refused, { queue: random.chance(0.5), timeoutMs: 5000 });
    const { state } = await agent.show();
    const [held, wasDisturbed] = [[behind.number, refused.number], wasKilled()];
    agent.note('over budget', { held, refused: refused.number, state, wasDisturbed });
  }
  agent.note('budget lifted');
  release();
  await agent.declare();
  await comeToRest(agent, random);
  return isSpent ? 'spent' : 'not spent';
}
