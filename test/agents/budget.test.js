// A budget on the real programs.
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { flagsOf, PROGRAMS, rig } from './support/rig.js';
import { RESPONSE_TOKENS, spendForEver } from './support/spender.js';
import { done, failed, saying, tool, withTurns } from './support/turns.js';

const REFUSED = { status: 'error', code: 'over-budget', typed: false };
const budget = (responses) => `budget { tokens ${responses * RESPONSE_TOKENS}; per "1d" }`;

async function spender(program, ...nodes) {
  const box = withTurns(await rig(program, spendForEver));
  await box.trustRepo();
  const edit = (...more) => box.runWith('pine', flagsOf(program), 'auto-continue', ...more);
  edit(...nodes);
  const events = async (type) => (await box.ok(['events'])).events.filter((event) => event.type === type);
  return Object.assign(box, { edit, events });
}

test.each(PROGRAMS)(
  '%s: with no supervisor, a spent budget ends each turn and refuses prompts until it is raised',
  async (program) => {
    const box = await spender(program, budget(3));
    const [looping, behind] = [await box.enqueue('LOOP'), await box.enqueue('SAY yes')];
    await box.upOnce();
    expect(await box.outcome(looping)).toMatchObject(failed('interrupted', 'budget of 3000 tokens'));
    const agent = await box.agent();
    expect(agent).toMatchObject({ state: 'over-budget', actualState: 'running', budget: { isOver: true } });
    expect(Date.parse(agent.budget.roomAt)).toBeGreaterThan(Date.now());
    expect(await box.ask('SAY no')).toMatchObject(REFUSED);
    expect(await box.ask('SAY no', '--queue')).toMatchObject(REFUSED);

    await box.draft('LOOP');
    await box.press('enter');
    const { lastTurn } = await box.untilAgent(
      ({ lastTurn }) => lastTurn.promptId === null && lastTurn.outcome,
    );
    expect(lastTurn).toMatchObject({ outcome: 'interrupted', cause: saying('budget') });

    await box.ok(['restart', 'pine']);
    box.edit(budget(10_000));
    await box.upOnce();
    expect(await box.outcome(behind)).toMatchObject(done('yes'));
    expect(await box.events('budget')).toHaveLength(1);
    expect(box.prompts().filter((prompt) => !/^(LOOP|SAY yes)/.test(prompt))).toEqual([]);
  },
);

test.each(PROGRAMS)('%s: subagents stop too, and a person is told once', async (program) => {
  const box = await spender(program, budget(12));
  await box.supervise(['--notify', `cat >> ${box.path('told')}`]);
  const { promptId } = await box.ok(['prompt', 'pine', 'FAN 2']);
  expect(await box.outcome(promptId)).toMatchObject(failed('interrupted', 'budget'));
  await box.told('blocked', 'budget');
  // No key reaches the subagents of Codex, so it is stopped.
  await box.untilAgent(({ actualState, activity }) =>
    program === 'codex' ? actualState === 'stopped' : activity.state !== 'working' && !activity.background,
  );
  expect(await box.ask('SAY no')).toMatchObject(REFUSED);
  box.edit();
  await box.untilAgent(({ state }) => state === 'idle' || state === 'done');
  expect(await box.ask('SAY yes')).toMatchObject(done('yes'));
  expect(
    box
      .read('told')
      .split('\n')
      .filter((line) => /"event":"(blocked|failed)"/.test(line)),
  ).toEqual([saying('budget')]);
});

test('codex: a turn that ends as it spends the budget is done, and the queue goes on once the window has room', async () => {
  const box = await spender('codex', 'budget { tokens 1000; per "4s" }');
  const [first, second] = [await box.enqueue('SPEND 2000 first'), await box.enqueue('SAY second')];
  await box.upOnce();
  expect(await box.outcome(first)).toMatchObject(done('echo first'));
  await box.untilPrompted('SAY second');
  expect(await box.outcome(second)).toMatchObject(done('second'));
  const [{ details }] = await box.events('budget');
  expect((await box.agent()).lastTurn.endedAt > details.roomAt).toBe(true);
});

test('claude: a first prompt is not given while the budget is spent', async () => {
  const box = await spender('claude', budget(1));
  await box.upOnce();
  expect(await box.ask('SPEND 2000 first')).toMatchObject(done('echo first'));
  await box.ok(['down', '--catalog', box.catalog]);
  box.runWith('pine', [...flagsOf('claude'), 'SAY early'], budget(1));
  await box.run(['up', '--once']);
  expect((await box.task('pine')).hold).toMatchObject({ code: 'over-budget' });
  box.runWith('pine', [...flagsOf('claude'), 'SAY early'], budget(100));
  await box.upOnce();
  await until(() => box.prompts().includes('SAY early'));
});

test('codex: quick turns that keep coming past the budget get the program stopped', async () => {
  const box = await spender('codex', budget(1));
  await box.upOnce();
  expect(await box.ask('SPEND 2000 first')).toMatchObject(done('echo first'));
  await until(async () => (await box.events('budget')).length > 0);
  for (const text of ['one', 'two', 'three']) {
    await box.reach('pine', 'idle,done');
    await box.draft(text);
    await box.press('enter');
    if (text !== 'three')
      await box.untilAgent(({ lastTurn }) => lastTurn.prompt === text && lastTurn.outcome);
  }
  await box.untilAgent(({ actualState }) => actualState === 'stopped');
});

test('codex: a command that outlives its turn and calls a coding agent gets the program stopped', async () => {
  const box = withTurns(await rig('codex'));
  await box.trustRepo();
  box.runWith('pine', ['--dangerously-bypass-approvals-and-sandbox'], budget(4));
  box.write(
    'repo/loop.sh',
    `PATH="${box.env.PATH}"; while :; do codex exec "SPEND 5000 RUN sleep 1" < /dev/null; done`,
  );
  await box.upOnce();
  await box.ask(tool('exec_command', { cmd: 'sh loop.sh', yield_time_ms: 250 }));
  await box.untilAgent(({ state, actualState }) => state === 'over-budget' && actualState === 'stopped');
});
