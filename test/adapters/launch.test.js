// Cases that the real programs cannot be made to show, so the stand-in does.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PROGRAMS, rig, running } from '../agents/support/rig.js';
import { commandOf, processesIn, until } from '../support/processes.js';
import { namespaces, testWith } from '../support/programs.js';
import { sandbox, task } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';

test('a codex from before the daemon gets no flag that it lacks, and draws no warning', async () => {
  const box = await rig('codex');
  await box.trustRepo();
  box.declareInRepo('pine', 'argv "codex"', 'env { STAND_IN_OLD 1 }');
  await box.upOnce();
  expect(await box.answer('pine', 'hello')).toBe('echo hello');
  expect((await box.task('pine')).adapter.arguments).toEqual([]);
  expect((await box.ok(['doctor'])).findings.map(({ code }) => code)).toEqual(['no-supervisor']);
});

test("an agent's adapter is for its main task, and not for a sidecar", async () => {
  const box = await rig('codex');
  box.declare('pine', 'adapter "codex"', 'exec "side" { argv "sleep" "600" }', 'argv "codex"');
  await box.upOnce();
  expect(
    (await box.ok(['agent', 'show', 'pine'])).tasks.map(({ adapter, state }) => [adapter?.name, state]),
  ).toEqual([
    [undefined, 'running'],
    ['codex', 'running'],
  ]);
});

test('a wrapper that drops its arguments leaves nothing from the check of its help, and is found out', async () => {
  const box = await rig('codex');
  await box.trustRepo();
  box.write('bin/wrapper', '#!/bin/sh\n[ -t 0 ] || { setsid sleep 601 & exit 1; }\nexec codex\n', 0o755);
  box.declareInRepo('pine', 'argv "wrapper"', 'adapter "codex"', 'conversation "resume"');
  await box.upOnce();
  await box.answer('pine', 'hello');
  expect(processesIn(box.root).map(commandOf)).not.toContain('sleep 601');
  expect((await box.ok(['doctor'])).findings[0]).toMatchObject({
    code: 'shared-daemon',
    message: expect.stringContaining('pass its arguments on'),
  });
  expect(await box.json(['restart', 'pine'])).toMatchObject({
    ...failure('not-running'),
    message: expect.stringContaining('does not list resume'),
  });
});

test("a codex that someone started in an agent's shell counts too", async () => {
  const box = await rig('codex');
  box.spawn(box.path('bin/codex'), ['app-server', '--listen', 'unix://', '--managed-daemon']);
  await until(() => box.read('home/daemon.pid'));
  box.declare('pine', 'argv "sh" "-i"', 'stop-grace "100ms"');
  await box.upOnce();
  await box.ok(['send', 'pine', 'codex', '--key', 'enter']);
  await box.reach('pine', 'blocked');
  expect((await box.ok(['doctor'])).findings[0]).toMatchObject({ code: 'shared-daemon' });
  const retire = ['agent', 'retire', 'pine', '--unpublish'];
  const unproven = [expect.stringContaining(`codex daemon, pid ${box.read('home/daemon.pid').trim()}`)];
  expect(await box.json(retire)).toMatchObject({ ...failure('runtime-unknown'), unproven });
  expect(await box.ok([...retire, '--accept-unproven'])).toMatchObject({ status: 'removed', unproven });
  expect(await box.ok(retire)).toMatchObject({ status: 'unchanged' });
});

test('a conversation that is open in another process holds the launch until it is closed', async () => {
  const box = await running('codex');
  await box.answer('pine', 'MARK-shared');
  const { conversationId } = await box.ok(['transcript', 'pine']);
  await box.ok(['down', '--catalog', box.catalog]);
  const other = box.spawn('sh', [
    '-c',
    `exec 3< home/.codex/thread-writer-locks/${conversationId}.lock; echo open; exec sleep 600`,
  ]);
  await until(() => other.stdout);
  await box.supervise();
  await box.untilRow('dev3.pine', ({ hold }) => hold?.message.includes(`open in pid ${other.pid}`));
  await other.stop();
  await box.untilRow('dev3.pine', 'running');
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-shared]');
});

test('a spec that was deleted by hand and published anew inherits no conversation', async () => {
  const box = await running('claude');
  await box.answer('pine', 'MARK-old');
  await box.ok(['down', '--catalog', box.catalog]);
  fs.rmSync(box.seat('pine'), { recursive: true });
  await box.init('pine');
  await box.upOnce();
  expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
});

test.each(PROGRAMS)(
  'an unknown transcript format of %s fails answer and transcript, and nothing else',
  async (program) => {
    const box = await rig(program);
    box.env.STAND_IN_FORMAT = 'later';
    await box.init('pine', '--trust');
    await box.upOnce();
    expect(await box.prompt('pine', 'one', '--wait')).toMatchObject({
      status: 'done',
      exit: 1,
      answer: null,
      answerError: { code: 'unknown-transcript' },
    });
    expect(await box.json(['transcript', 'pine'])).toMatchObject(failure('unknown-transcript'));
    const { conversationId } = (await box.task('pine')).adapter;
    await box.ok(['restart', 'pine']);
    expect(await box.prompt('pine', 'two')).toMatchObject({ status: 'submitted', exit: 0 });
    expect((await box.task('pine')).adapter.arguments).toContain(conversationId);
  },
);

test('validate says when conversation "resume" can do nothing', async () => {
  const box = sandbox();
  box.declare('ash', 'argv "./wrapper"', 'conversation "resume"');
  box.declare('elm', 'argv "claude" "--continue"', 'conversation "resume"');
  box.declare('oak', 'argv "claude"', 'conversation "resume"', task('exec'));
  expect((await box.ok(['validate'])).issues.map(({ agent, code }) => `${agent} ${code}`)).toEqual([
    'dev3.ash no-conversation',
    'dev3.elm no-conversation',
  ]);
});

test("settings reach a task, and another conversation's markers do not", async () => {
  const box = sandbox();
  box.declare(
    'pine',
    task('exec', 'main', 'env | grep -E "^(CLAUDE|CODEX|AI_)" | sort > tmp; mv tmp seen; exec sleep 600'),
  );
  const settings = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME'];
  const markers = [
    'AI_AGENT',
    'CLAUDE_CODE_CHILD_SESSION',
    'CLAUDE_CODE_MESSAGING_TOKEN',
    'CLAUDE_CODE_SESSION_ID',
    'CLAUDE_EFFORT',
    'CODEX_THREAD_ID',
  ];
  await box.ok(['up', '--once'], {
    env: Object.fromEntries([...settings, ...markers].map((name) => [name, '1'])),
  });
  expect(await until(() => box.read(box.seat('pine', 'seen')))).toBe(
    settings.map((name) => `${name}=1\n`).join(''),
  );
});

testWith(namespaces('-rpf', '--mount-proc'))(
  'in a sandbox, a command says so, and advises no take-over',
  async () => {
    const box = sandbox();
    box.declare(
      'pine',
      'command "unshare -rpf --mount-proc tenure send pine hello > tmp 2>&1; mv tmp said; exec sleep 600"',
    );
    await box.upOnce();
    expect(await until(() => box.read(box.seat('pine', 'said')))).toMatch(
      /^tenure: wrong-host: .*sandbox(?!.*take-over)/,
    );
  },
);
