import type { LiveAgent } from '../../messages.js';
import { tell, whileDoing } from '../parts/notices.js';
import { ask } from '../parts/question.js';
import { plural, withoutCommands } from '../parts/words.js';
import { act } from '../state/calls.js';
import { fleet, isInTurn } from '../state/fleet.js';
import { FLEET_LINK, route } from '../state/route.js';

const KEEP = 'Remove, but keep its work';
const DISCARD = 'Discard its work';

/** What went wrong in a result, whether it is about one agent or has a row for each. */
function faultIn(result: object): string | undefined {
  const { agents = [result] } = result as { agents?: object[] };
  const messages = agents.flatMap((row) =>
    'message' in row && typeof row.message === 'string' ? row.message : [],
  );
  return messages.join('\n') || undefined;
}

function report(result: object, success: string): void {
  const fault = faultIn(result);
  tell(fault ?? success, fault ? 'fault' : 'good');
}

export async function interrupt({ id, name }: LiveAgent): Promise<void> {
  const result = await whileDoing(`Interrupting ${name}`, act('interrupt', { id }));
  if (result.status === 'error') return void tell(result.message, 'fault');
  tell(result.status === 'unchanged' ? `${name} is in no turn` : `Interrupted ${name}`);
  if (result.background.length > 0) tell(`${name} still runs: ${result.background.join(', ')}`, 'busy');
}

export async function resumeQueue(id: string): Promise<void> {
  const result = await act('queue-resume', { id });
  if (result.status === 'error') tell(result.message, 'fault');
}

/** A cluster has no `stop` and `start`, which wait for the result, but can be asked for the same. */
export async function stop(agent: LiveAgent, canWait: boolean): Promise<void> {
  const { id, name } = agent;
  const loss = isInTurn(agent) ? 'Its turn is cut short.' : 'All that it runs is ended.';
  const question = { title: `Stop ${name}?`, text: `${loss} Its files stay, and you can start it again.` };
  if (!(await ask({ ...question, choices: [{ label: 'Stop', isDangerous: true }] }))) return;
  if (canWait) report(await whileDoing(`Stopping ${name}`, act('stop', { ids: [id] })), `Stopped ${name}`);
  else report(await act('agent-suspend', { id }), `${name} has been told to stop`);
}

export async function start({ id, name }: LiveAgent, canWait: boolean): Promise<void> {
  if (canWait) report(await whileDoing(`Starting ${name}`, act('start', { ids: [id] })), `Started ${name}`);
  else report(await act('agent-resume', { id }), `${name} has been told to start`);
}

export async function remove(agent: LiveAgent): Promise<void> {
  const { id, name, worktree } = agent;
  const helpers = fleet.value?.agents.filter(({ owner }) => owner === id) ?? [];
  const text = [
    isInTurn(agent) ? 'Its turn is cut short, and it is stopped for good.' : 'It is stopped for good.',
    helpers.length > 0 && `So is all below it: ${plural(helpers.length, 'helper')}, and theirs.`,
    worktree &&
      'Its worktree and its branch go too. If they hold work that is not merged, you are asked again.',
  ];
  const choices = [{ label: 'Remove', isDangerous: true }];
  if (!(await ask({ title: `Remove ${name}?`, text: text.filter(Boolean).join(' '), choices }))) return;

  let result = await whileDoing(`Removing ${name}`, act('rm', { ids: [id] }));
  if (result.status !== 'error' && result.agents.some(({ code }) => code === 'unmerged-work')) {
    const choice = await ask({
      title: `${name} has work that is not merged`,
      text: `${withoutCommands(faultIn(result) ?? '')}\n\nWork that is kept stays in its worktree. Work that is discarded is saved until gc reclaims it.`,
      choices: [{ label: KEEP }, { label: DISCARD, isDangerous: true }],
    });
    if (!choice) return;
    const way = choice === KEEP ? { keepWork: true } : { discard: true };
    result = await whileDoing(`Removing ${name}`, act('rm', { ids: [id], ...way }));
  }
  report(result, `Removed ${name}`);
  if (result.status === 'error') return;
  if (!faultIn(result) && route.value.page === 'agent' && route.value.id === id) location.hash = FLEET_LINK;
  const code = result.agents.flatMap(({ restore }) => restore).join('\n');
  if (code)
    await ask({
      title: 'Its work was saved',
      text: 'Until gc reclaims it, this brings it back:',
      code,
      choices: [],
    });
}
