// The end of an agent's walk: it is removed in the middle of a turn, while its tool runs.
import * as tenure from '../../../dist/index.js';
import { randomStream } from '../random.js';
import { LIMIT_MS } from './agent.js';
import { give } from './prompting.js';
import { comeToRest, expectThat, plainPrompt } from './scenes.js';

/** No other agent may still kill keepers. Gives the violations. */
export async function remove(agent, seed) {
  const { world, name: id } = agent;
  try {
    await comeToRest(agent, randomStream(seed, `${id} removal`));
    const prompt = plainPrompt(agent, 'run until it is removed', [], { mayFail: true });
    prompt.steps = [{ command: `sh ${world.tool} ${prompt.number} 0` }];
    const release = world.holdTool(prompt.number);
    await give(agent, prompt, {});
    // A plan mode may refuse the tool.
    const runs = async () => (await agent.look(), world.runsTool(prompt.number));
    await expectThat(agent, 'its tool runs', runs, () => prompt.isOver || agent.activity.dialog);
    if (world.commandsOf(id).length === 0) throw new Error('the walk cannot see its processes');

    const { status, message } = await tenure.retire({ id, unpublish: true, timeoutMs: LIMIT_MS });
    const left = [...world.commandsOf(id), ...(world.runsTool(prompt.number) ? ['its tool'] : [])];
    agent.note('unpublish', { status, message, left });
    // Whatever is left would now go on, and call the model.
    release();
  } catch (error) {
    return [...agent.violations(false), { rule: 'halted', detail: error.stack }];
  }
  return agent.violations(false);
}
