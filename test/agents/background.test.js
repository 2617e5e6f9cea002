// Work that goes on between turns.
import { expect, test } from 'vitest';
import { commandOf, processesIn, until } from '../support/processes.js';
import script from './support/script.cjs';
import { blocked, done, failed, launched, LONG_COMMAND, NEVER, saying, tool } from './support/turns.js';

const subagent = (prompt) => tool('Agent', { description: 'help out', prompt, run_in_background: true });
const isRunning = (box, command) => processesIn(box.root).some((pid) => commandOf(pid).startsWith(command));

test('claude: with a shell in the background it takes prompts and mail, and is restarted when idle', async () => {
  const box = await launched('claude', { isSupervised: true, nodes: ['ding'] });
  const job = tool('Bash', { command: 'sh -c "sleep 900"', description: 'nap', run_in_background: true });
  const background = [saying('sleep 900')];
  expect(await box.ask(job)).toMatchObject(done(script.AFTER_COMMAND));
  await box.untilAgent(({ activity }) => activity.state === 'done' && activity.background);
  expect((await box.agent()).activity.background).toEqual(background);
  await box.expectReady();
  expect(await box.ask('queued', '--queue')).toMatchObject(done('echo queued'));
  expect(await box.ask('FAIL')).toMatchObject(failed('failed', 'the pretend model is down'));

  await box.begin(NEVER);
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted', background });
  await box.expectReady();
  expect(isRunning(box, 'sleep 900')).toBe(true);

  await box.ok(['message', 'send', 'pine', '--as', 'ada', '-m', 'x', '--subject', 'wake up']);
  await until(() => box.prompts().some((prompt) => prompt.includes('wake up')));
  await box.ok(['restart', 'pine', '--when-idle', '--timeout', '90s']);
  expect(isRunning(box, 'sleep 900')).toBe(false);
});

test("claude: a turn ends with its subagent's report, and only direct prompts go meanwhile", async () => {
  const box = await launched('claude');
  const hold = `HOLD ${box.path('go')}`;
  const waiting = box.startAsking(subagent(hold));
  await box.untilPrompted(hold);
  const { activity } = await box.untilAgent((agent) => agent.activity.background);
  expect(activity.background).toEqual([saying('help out')]);
  const queued = await box.enqueue('queued');
  await box.expectReady('meanwhile');
  expect([waiting.hasEnded, box.prompts().at(-1)]).toEqual([false, 'meanwhile']);
  box.write('go', '');
  expect(await waiting.result()).toMatchObject(done(`The subagent said: echo ${hold}`));
  expect(await box.outcome(queued)).toMatchObject(done('echo queued'));

  const asked = await box.ask(subagent(`ASK ${LONG_COMMAND}`));
  expect(asked).toMatchObject(blocked('permission'));
  expect(asked.activity.dialog.request).toContain(LONG_COMMAND);
  expect(await box.respond(asked, 'allow', '--wait')).toMatchObject({
    ...done(`The subagent said: ${script.AFTER_COMMAND}`),
    promptId: asked.promptId,
  });
  expect(box.read('repo/f599')).toBe('');

  const stopped = await box.begin(subagent(NEVER));
  await box.untilAgent((agent) => agent.activity.background);
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted', promptId: stopped, background: [] });
  expect(await box.outcome(stopped)).toMatchObject(failed('interrupted'));
  await box.expectReady();
});

test('codex: a command that outlives its turn is shown, also one that a script began', async () => {
  const box = await launched('codex');
  const nap = (seconds) => ({ cmd: `sleep ${seconds}`, yield_time_ms: 250 });
  const untilShown = async (count) =>
    (await box.untilAgent(({ activity }) => activity.background?.length === count)).activity;
  expect(await box.ask(tool('exec_command', nap(900)))).toMatchObject(done(script.AFTER_COMMAND));
  expect(await untilShown(1)).toMatchObject({ state: 'done', background: ['sleep 900'] });
  const code = `await tools.exec_command(${JSON.stringify(nap(901))})`;
  expect(await box.ask(`SCRIPT ${code}`)).toMatchObject(done(script.AFTER_COMMAND));
  expect((await untilShown(2)).background).toContain('sleep 900');
  await box.expectReady();
  expect(await box.ask('/stop')).toMatchObject(done(null));
  await box.untilAgent(({ activity }) => !activity.background);
  await until(() => !isRunning(box, 'sleep 90'));
});

test('codex: a subagent that outlives its turn is shown, and so is all that it asks for', async () => {
  const box = await launched('codex');
  const spawn = (name, message) => tool('collaboration.spawn_agent', { task_name: name, message });
  const hold = `HOLD ${box.path('go')}`;
  expect(await box.ask(spawn('thinker', hold))).toMatchObject(done(script.AFTER_COMMAND));
  const { activity } = await box.untilAgent((agent) => agent.activity.background);
  expect(activity.background).toEqual([saying('thinker')]);
  box.write('go', '');
  await box.untilAgent((agent) => !agent.activity.background);

  await box.begin(spawn('maker', `ASK ${LONG_COMMAND}`));
  const asked = { activity: await box.reach('pine', 'blocked') };
  expect(asked.activity.dialog.request).toContain(LONG_COMMAND);
  expect(await box.respond(asked, 'allow')).toMatchObject({ status: 'answered' });
  await until(() => box.read('repo/f599') === '');
  await box.expectReady();
});
