import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { signal, until } from '../support/processes.js';
import { PROGRAMS, REAL } from './support/rig.js';
import { addSettings, done, failed, launched, NEVER, saying } from './support/turns.js';

const GO_ON = saying('go on from there');
const HOUR = 3600;
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;
const iso = (seconds) => new Date(seconds * 1000).toISOString();

/** Only a subscription has usage limits. */
function setUp(box) {
  const login = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-dummy' };
  Object.assign(box.env, { CLAUDE_CODE_MAX_RETRIES: '0' }, login);
}

const continuing = (program, policy, options) =>
  launched(program, { setUp, nodes: [`auto-continue { ${policy} }`], ...options });

describe.each(PROGRAMS)('%s', (program) => {
  test('goes on after a passing error until its attempts are used up, and never after a lasting one', async () => {
    const box = await continuing(program, 'attempts 2; delay "100ms"', { isSupervised: true });
    expect(await box.ask('FAIL')).not.toHaveProperty('continuedBy');

    box.write('outage', '');
    const first = await box.ask(`DOWN ${box.path('outage')}`, '--queue');
    const behind = await box.enqueue('behind');
    expect(first).toMatchObject(failed('failed', first.continuedBy));
    const second = await box.outcome(first.continuedBy);
    const third = await box.outcome(second.continuedBy);
    expect(third).toMatchObject(failed('failed'));
    expect(third).not.toHaveProperty('continuedBy');
    expect(await box.outcome(behind)).toMatchObject({ status: 'blocked', typed: false });
    await box.told('failed', 'used up its attempts');
    expect(box.read('told')).not.toContain(first.promptId);
    expect(box.prompts().filter((text) => text !== 'FAIL')).toEqual([saying('DOWN'), GO_ON, GO_ON]);
  });

  test('goes on once after a kill of its program or keeper, ahead of the queue, but not after a restart', async () => {
    const box = await continuing(program, 'delay "100ms"');
    const kills = [async () => signal((await box.task('pine')).runtime.pid, 'SIGKILL'), box.killKeepers];
    for (const kill of kills) {
      const cut = await box.begin(NEVER);
      const behind = await box.enqueue('behind');
      await kill();
      const { continuedBy, ...result } = await box.outcome(cut);
      expect(result).toMatchObject(failed('interrupted', 'cut short'));
      expect((await box.agent()).queue).toMatchObject({ paused: null, continuesAt: expect.any(String) });
      await until(
        async () => (await box.upOnce(), (await box.agent()).activity.state !== 'unknown'),
        'a launch',
      );
      expect(await box.outcome(continuedBy)).toMatchObject(done(GO_ON));
      expect(await box.outcome(behind)).toMatchObject(done('echo behind'));
    }
    const stopped = await box.begin(NEVER);
    await box.ok(['restart', 'pine']);
    expect(await box.outcome(stopped)).not.toHaveProperty('continuedBy');
    await box.expectReady();
    expect(box.prompts()).toEqual([NEVER, GO_ON, 'behind', NEVER, GO_ON, 'behind', NEVER, 'next']);
  });

  test('shows a limit, and drops the prompt to go on once that no longer fits', async () => {
    const box = await continuing(program, 'delay "100ms"');
    const reset = inSeconds(HOUR);
    const ways = [
      async () => expect(await box.interrupt()).toMatchObject({ status: 'interrupted' }),
      () => box.expectReady(),
      async () => {
        await box.ok(['restart', 'pine', '--fresh']);
        await until(async () => (await box.queue()).prompts.length === 0, 'the queue to empty');
      },
      ({ continuedBy }) => box.ok(['queue', 'rm', 'pine', continuedBy]),
      async () => {
        await box.ok(['agent', 'suspend', 'pine', '--reason', 'enough']);
        await box.upOnce();
        await box.ok(['agent', 'resume', 'pine']);
        await box.upOnce();
      },
      () => (box.runWith('pine', []), box.upOnce()),
    ];
    // Only the first three depend on the program.
    for (const callOff of program === 'codex' ? ways : [...ways.slice(0, 3), ways.at(-1)]) {
      const first = await box.ask(`LIMIT ${reset}`);
      const { promptId, continuedBy } = first;
      expect((await box.agent()).usageLimit).toEqual({ resetsAt: iso(reset) });
      expect((await box.queue()).prompts).toMatchObject([
        {
          promptId: continuedBy,
          continues: { promptId, reason: 'limit', attempt: 1, notBefore: iso(reset) },
        },
      ]);
      await callOff(first);
      expect(await box.outcome(continuedBy)).toMatchObject({ outcome: 'removed', typed: false });
    }
    expect(await box.ask(`LIMIT ${reset}`)).not.toHaveProperty('continuedBy');
    expect((await box.run(['ls'])).stdout).toMatch(/LIMIT[^]*until .*\d\d:\d\d/);
    expect((await box.run(['agent', 'show', 'pine'])).stdout).toMatch(/usage limit +until /);
    expect(box.prompts()).not.toContainEqual(GO_ON);
  });
});

// Where it does not wait by itself, Claude Code opens a menu, which would keep every prompt out.
test("goes on at a limit's reset if Claude Code is set not to", async () => {
  const box = await continuing('claude', 'delay "100ms"', {
    setUp: (box) => (setUp(box), REAL && addSettings(box, { autoContinueAtUsageLimit: false })),
  });
  const { promptId } = await box.prompt('pine', `LIMIT ${inSeconds(2)}`);
  // On a busy machine the menu may be up for long enough to count as a dialog.
  await box.untilAgent(({ lastTurn }) => lastTurn.promptId !== promptId && lastTurn.outcome === 'done');
  expect(box.prompts()).toEqual([saying('LIMIT'), GO_ON]);
});

test('agents that share a limit go on after its reset, in its slots', async () => {
  const box = await continuing('codex', 'delay "100ms"');
  box.runWith('oak', [], 'auto-continue { delay "100ms" }');
  await box.upOnce();
  await box.reach('oak', 'idle');
  const reset = inSeconds(2);
  const answers = await Promise.all(
    ['pine', 'oak'].map(async (name) => {
      const { continuedBy } = await box.prompt(name, `LIMIT ${reset}`, '--wait');
      return (await box.ok(['wait', name, '--prompt', continuedBy, '--timeout', '90s'])).answer;
    }),
  );
  expect(answers).toEqual([GO_ON, GO_ON]);
  expect(fs.readdirSync(box.hostPath('slots')), 'the limits that have slots').toHaveLength(1);
  for (const name of ['pine', 'oak'])
    expect(Date.parse((await box.agent(name)).lastTurn.endedAt)).toBeGreaterThanOrEqual(reset * 1000);
});
