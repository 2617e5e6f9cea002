import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commandOf, isAlive, until } from '../support/processes.js';
import { REPOSITORY } from '../support/sandbox.js';
import { editText, failure } from '../support/scenes.js';
import { PROGRAMS, REAL, rig, running } from './support/rig.js';

/** The processes that name this file. A sandbox has its own pids, so they cannot report them. */
const processesOf = (path) =>
  fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && commandOf(pid).includes(path));

describe.each(PROGRAMS)('%s', (program) => {
  test('a turn ends with its own agent, and with no other', async () => {
    const box = await running(program);
    await box.reach('pine', 'idle');
    await box.init('oak');
    await box.upOnce();
    const job = box.write('repo/job', 'touch began; while [ ! -e go ]; do sleep 0.05; done; touch late.txt');
    await box.ok(['prompt', 'oak', `RUN sh ${job}`]);
    await until(() => box.read('repo/began') === '');

    await box.ok(['restart', 'pine']);
    await box.reach('pine', 'idle');
    expect([processesOf(job).length > 0, (await box.task('oak')).activity.state]).toEqual([true, 'working']);
    expect(await box.ok(['agent', 'retire', 'oak', '--unpublish'])).toMatchObject({ status: 'removed' });
    expect(processesOf(job)).toEqual([]);

    const added =
      program === 'codex'
        ? { arguments: ['--no-daemon'], env: {} }
        : { arguments: [], env: { CLAUDE_CODE_DISABLE_AGENT_VIEW: '1' } };
    expect((await box.task('pine')).adapter).toMatchObject({ name: program, ...added });
    expect((await box.run(['agent', 'show', 'pine'])).stdout).toMatch(
      /added +(--no-daemon|CLAUDE_CODE_DISABLE_AGENT_VIEW=1)\n/,
    );
  });

  test('the example starts as it is shipped, and shows its true state', async () => {
    const box = await rig(program);
    box.env.TENURE_HOST = 'demo';
    fs.cpSync(
      `${REPOSITORY}catalog-example/agents/demo/${program}`,
      box.path('catalog/agents/demo', program),
      { recursive: true },
    );
    await box.ok(['init', '--catalog', '../other', '--trust', '--', program], { cwd: box.path('repo') });
    editText(
      box.path('catalog/agents/demo', program, 'agent.kdl'),
      '// workspace "~/code/project"',
      `workspace "${box.path('repo')}"`,
    );
    await box.ok(['agent', 'resume', program]);
    await box.ok(['validate', '--strict']);
    await box.upOnce();
    expect(await box.answer(program, 'hello')).toBe('echo hello');
    expect((await box.ok(['ls'])).agents).toMatchObject([{ activity: { state: 'done' }, problems: [] }]);
  });

  if (REAL)
    test("an agent that is started from a tool call gets none of that conversation's markers", async () => {
      const box = await running(program);
      await box.answer('pine', `RUN sh ${box.write('repo/job', 'env -0 > tool.env')}`);
      const inTool = Object.fromEntries(
        box
          .read('repo/tool.env')
          .split('\0')
          .map((entry) => entry.split(/=(.*)/s)),
      );
      const markers = Object.keys(inTool).filter(
        (name) => /CLAUDE|CODEX|AI_AGENT/.test(name) && !(name in box.env),
      );
      expect(markers).toContain(program === 'claude' ? 'CLAUDE_CODE_SESSION_ID' : 'CODEX_THREAD_ID');
      box.declare('plain', 'command "env > all.tmp; mv all.tmp all.env; exec sleep 600"');
      await box.ok(['up', '--once'], {
        env: Object.fromEntries(markers.map((name) => [name, inTool[name]])),
      });
      const inherited = await until(() => box.read(box.seat('plain', 'all.env')));
      // These two are settings.
      expect(
        markers.filter(
          (name) => inherited.includes(`\n${name}=`) && !/DISABLE_AGENT_VIEW|APPLY_PATCH/.test(name),
        ),
      ).toEqual([]);
    });
});

test('with its adapter off, codex is warned of, and is not called ended while its daemon runs', async () => {
  const box = await rig('codex');
  await box.trustRepo();
  for (const name of ['pine', 'oak']) {
    box.declareInRepo(name, 'argv "codex"', 'adapter "none"');
    await box.upOnce();
    await box.reach(name, 'idle');
  }
  await box.init('elm');
  await box.upOnce();
  const daemon = await until(async () =>
    (await box.task('pine')).pids.find((pid) => commandOf(pid).includes('--managed-daemon')),
  );
  const warned = [
    { code: 'shared-daemon', agent: 'dev3.oak' },
    { code: 'shared-daemon', agent: 'dev3.pine' },
  ];
  expect((await box.ok(['validate'])).issues).toMatchObject(warned);
  expect((await box.ok(['doctor'])).findings).toMatchObject([...warned, { code: 'no-supervisor' }]);

  const refusal = {
    ...failure('runtime-unknown'),
    message: expect.stringContaining(`shared codex daemon, pid ${daemon}`),
  };
  expect(await box.json(['agent', 'retire', 'oak', '--unpublish'])).toMatchObject(refusal);
  // Neither the end of its own processes nor an edit of its spec changes what it may have left there.
  editText(box.seat('oak', 'agent.kdl'), 'adapter "none"', '');
  expect(await box.unpublish('oak')).toMatchObject(refusal);
  await box.ok(['agent', 'retire', 'elm', '--unpublish']);

  const { fix } = (await box.json(['doctor'])).findings.find(({ severity }) => severity === 'fault');
  await box.sh(fix);
  await until(() => !isAlive(daemon));
  expect(await box.unpublish('oak')).toMatchObject({ status: 'removed' });
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
});

if (REAL)
  test("inside codex's sandbox, tenure says where it is, and advises no take-over", async () => {
    const box = await running('codex');
    await box.answer('pine', `RUN ${box.path('bin/tenure')} send pine hello > said 2>&1`);
    expect(box.read('repo/said')).toMatch(/^tenure: wrong-host: .*sandbox/);
    expect(box.read('repo/said')).not.toContain('take-over');
  });

if (REAL)
  test('claude stays in its own processes when Left is pressed on an empty prompt', async () => {
    const box = await running('claude');
    await box.answer('pine', 'MARK-here');
    await box.ok(['send', 'pine', '--key', 'left', '--key', 'left']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-here]');
    expect(
      (await box.task('pine')).pids.map(commandOf).filter((command) => /daemon|bg-/.test(command)),
    ).toEqual([]);
  });

if (REAL)
  test('a claude that is sent to the background is not called ended while its daemon runs', async () => {
    const box = await rig('claude');
    await box.trustRepo();
    await box.sh('claude --bg "from outside" > /dev/null 2>&1', { cwd: box.path('repo') });
    box.declareInRepo('pine', `argv "claude" "--bg" "HOLD ${box.path('never')}"`, 'keep #true');
    await box.upOnce();
    await box.untilPrompted(`HOLD ${box.path('never')}`);
    expect(await box.json(['agent', 'retire', 'pine', '--unpublish'])).toMatchObject(
      failure('runtime-unknown'),
    );
    await box.sh((await box.json(['doctor'])).findings.find(({ code }) => code === 'shared-daemon').fix);
    await until(async () => (await box.unpublish('pine')).status === 'removed');
  });
