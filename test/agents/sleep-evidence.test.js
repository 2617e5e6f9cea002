// What the real programs keep going between turns, and a sleep would end.
import { expect, test } from 'vitest';
import { commandOf, processesIn, signal, until } from '../support/processes.js';
import { launched, NEVER, saying, tool } from './support/turns.js';

async function withSleep(program, options) {
  const box = await launched(program, options);
  const sleep = () => box.json(['sleep', 'pine']);
  return Object.assign(box, {
    staysAwake: async (why) =>
      expect(await sleep()).toMatchObject({ code: 'in-use', exit: 1, message: saying(why) }),
    sleeps: async () => expect(await sleep()).toMatchObject({ status: 'asleep', exit: 0 }),
    async endJob(command) {
      const find = () => processesIn(box.root).filter((pid) => commandOf(pid).startsWith(command));
      for (const pid of find()) signal(pid, 'SIGKILL');
      await until(() => find().length === 0, `${command} to end`);
    },
  });
}

test('claude: its timers and a detached command keep it awake, and an MCP server does not', async () => {
  const box = await withSleep('claude', { nodes: ['mcp #true'] });
  await box.ask(tool('ScheduleWakeup', { delaySeconds: 3000, prompt: 'look', reason: 'later', noop: false }));
  await box.staysAwake('a timer to wake itself');
  await box.ask(tool('ScheduleWakeup', { stop: true }));

  await box.ask(tool('ToolSearch', { query: 'select:CronCreate,CronDelete' }));
  for (const durable of [false, true]) {
    const { answer } = await box.ask(
      `QUOTE ${tool('CronCreate', { cron: '7 3 1 7 *', prompt: 'look', durable })}`,
    );
    const [, id] = /job (\w+)/.exec(answer);
    await box.staysAwake(`the cron job ${id}`);
    await box.ask(tool('CronDelete', { id }));
  }

  await box.ask('RUN sh -c "nohup sleep 900 >/dev/null 2>&1 &"');
  await box.staysAwake('(sleep)');
  await box.endJob('sleep 900');
  await box.sleeps();

  await box.ask(tool('Bash', { command: 'sh -c "sleep 901"', description: 'nap', run_in_background: true }));
  await box.untilAgent(({ activity }) => activity.state === 'done' && activity.background);
  await box.staysAwake('sleep 901');
});

test('codex: a subagent and a script keep it awake, and an MCP server does not', async () => {
  const box = await withSleep('codex', { nodes: ['mcp #true'] });
  const script =
    'SCRIPT // @exec: {"yield_time_ms": 100}\nawait new Promise((end) => setTimeout(end, 900000))';
  const [, cell] = /cell ID (\d+)/.exec((await box.ask(`QUOTE ${script}`)).answer);
  await box.staysAwake(`the script in cell ${cell}`);
  await box.ask(tool('wait', { cell_id: cell, terminate: true }));
  await box.sleeps();

  await box.ask(tool('collaboration.spawn_agent', { task_name: 'helper', message: NEVER }));
  await box.untilAgent(({ activity }) => activity.background);
  await box.staysAwake('subagent');
});

test('claude: it stays awake for what a person has changed and a resume would undo', async () => {
  const box = await withSleep('claude');
  await box.expectReady('MARK-one');
  await box.press('shift-tab');
  await box.shows(/accept edits on/);
  await box.staysAwake('permission mode');
  for (const mode of [/plan mode on/, /auto mode on/, /manual mode on/]) {
    await box.press('shift-tab');
    await box.shows(mode);
  }

  await box.draft('unsent');
  await box.press('ctrl-s');
  await box.shows(/stashed/);
  await box.staysAwake('stashed');
  await box.press('ctrl-s');
  await box.shows(/^❯\sunsent/m);
  await box.press('ctrl-u');

  const { promptId } = await box.ask('/rewind');
  // A menu drops the keys that come just after it has opened.
  await until(async () => {
    await box.press('enter');
    return (await box.outcome(promptId)).status !== 'blocked';
  }, 'the menu to close');
  await box.staysAwake('menus');
  await box.expectReady();
  await box.sleeps();
});

test('claude: its turns are followed into a worktree of its own, and it wakes there', async () => {
  const box = await withSleep('claude');
  await box.expectReady();
  await box.ask(tool('ToolSearch', { query: 'select:EnterWorktree' }));
  expect(await box.ask(tool('EnterWorktree', { name: 'aside' }))).toMatchObject({ exit: 0, outcome: 'done' });
  await box.expectReady();
  await box.sleeps();
  expect((await box.ask('QUOTE RUN sh -c pwd')).answer).toContain('worktrees/aside');
});

test.each(['before', 'after'])('codex: it stays awake for permissions chosen %s a turn', async (when) => {
  const box = await withSleep('codex');
  if (when === 'after') await box.expectReady();
  await box.ask('/permissions');
  await box.shows(/4\. Read Only/);
  await until(async () => {
    await box.ok(['send', 'pine', '4']);
    return (await box.agent()).activity.state !== 'blocked';
  }, 'the menu to close');
  await box.press('ctrl-u');
  await box.expectReady();
  await box.staysAwake('permissions that were chosen');
});
