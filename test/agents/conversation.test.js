import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { processesIn, signal, until } from '../support/processes.js';
import { editText, failure } from '../support/scenes.js';
import { PROGRAMS, REAL, rig, running } from './support/rig.js';

describe.each(PROGRAMS)('%s', (program) => {
  test('two agents in one folder each keep their own conversation through a crash, a restart, a suspend and a reboot', async () => {
    const box = await running(program);
    await box.init('oak');
    const supervisor = await box.supervise();
    await Promise.all(['pine', 'oak'].map((name) => box.answer(name, `MARK-${name}`)));
    const expectOwn = async (...names) => {
      for (const name of names) expect(await box.answer(name, 'RECALL')).toBe(`recalled [MARK-${name}]`);
    };

    for (const pid of (await box.task('pine')).pids) signal(pid, 'SIGKILL');
    await expectOwn('pine');
    await box.ok(['restart', 'oak']);
    await expectOwn('oak');
    await box.ok(['agent', 'suspend', 'pine']);
    await box.untilRow('dev3.pine', 'absent');
    await box.ok(['agent', 'resume', 'pine']);
    await expectOwn('pine');

    await supervisor.stop('SIGKILL');
    await until(() => processesIn(box.root).map((pid) => signal(pid, 'SIGKILL')).length === 0);
    const bootId = box.read('/proc/sys/kernel/random/boot_id').trim();
    for (const path of [box.hostPath('stamp.json'), box.record('dev3.pine'), box.record('dev3.oak')]) {
      editText(path, bootId, 'an-earlier-boot');
      fs.utimesSync(path, 1, 1);
    }
    await box.upOnce();
    await expectOwn('pine', 'oak');
  });

  test('it follows /clear, one that was never prompted starts fresh, and so does restart --fresh', async () => {
    const box = await running(program);
    const restart = (...flags) => box.ok(['restart', 'pine', ...flags]);
    await box.reach('pine', 'idle');
    await restart();
    await box.answer('pine', 'MARK-old');
    const follower = box.start(['transcript', 'pine', '-f', '--json']);
    await until(() => follower.stdout.includes('echo MARK-old'));

    expect(await box.answer('pine', '/clear')).toBeNull();
    await restart();
    expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
    await box.answer('pine', '/clear');
    await box.answer('pine', 'MARK-new');
    await restart();
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-new]');
    const { adapter } = await box.task('pine');
    expect(adapter.arguments).toContain(adapter.conversationId);

    await box.supervise();
    await restart('--fresh');
    expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
    const answers = () =>
      follower.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .flatMap(({ role, text }) => (role === 'assistant' ? text : []));
    await until(() => answers().length >= 5);
    expect(answers()).toEqual([
      'echo MARK-old',
      'recalled []',
      'echo MARK-new',
      'recalled [MARK-new]',
      'recalled []',
    ]);
  });

  test('a moved workspace resumes, a republished name inherits nothing, and only a spec that says so starts fresh', async () => {
    const box = await running(program);
    const spec = box.seat('pine', 'agent.kdl');
    await box.answer('pine', 'MARK-first');
    const { workspace } = await box.init('elm', '--worktree', '--trust');
    fs.rmSync(box.seat('elm'), { recursive: true });
    editText(spec, `"${box.path('repo')}"`, `"${workspace}"`);
    await box.ok(['restart', 'pine']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-first]');

    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    expect((await box.ok(['transcript', 'pine'])).entries[0]).toMatchObject({
      role: 'user',
      text: expect.stringContaining('MARK-first'),
    });
    box.runWith('pine', []);
    expect((await box.ok(['transcript', 'pine'])).entries).toEqual([]);
    await box.upOnce();
    expect(await box.answer('pine', 'RECALL')).toBe('recalled []');

    await box.answer('pine', 'MARK-second');
    await box.supervise();
    for (const pid of (await box.task('pine')).pids) signal(pid, 'SIGKILL');
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-second]');
    box.runWith('pine', [], 'conversation "fresh"');
    await box.ok(['restart', 'pine']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
  });

  test('a resume that fails is a hold with its reason, until restart --fresh', async () => {
    const box = await running(program);
    await box.answer('pine', 'MARK-lost');
    const { path } = await box.ok(['transcript', 'pine']);
    await box.ok(['down', '--catalog', box.catalog]);
    for (const lost of [path, ...box.keptTranscripts('pine')]) fs.rmSync(lost);
    await box.supervise();
    const held = (pattern) =>
      box.untilRow('dev3.pine', ({ hold }) => hold?.code === 'resume-failed' && pattern.test(hold.message));
    await held(/transcript .* is gone/);
    expect(await box.json(['restart', 'pine'])).toMatchObject(failure('not-running'));

    box.write(path, 'not a transcript\n');
    const { restarts } = await held(/exited with 1 instead of resuming its conversation: \S/);
    expect(await box.prompt('pine', 'hello')).toMatchObject({
      ...failure('not-running'),
      message: expect.stringContaining('--fresh'),
    });
    expect((await box.json(['doctor'])).findings).toMatchObject([
      { code: 'resume-failed', severity: 'fault' },
    ]);
    expect(await box.json(['transcript', 'pine'])).toMatchObject(failure('unknown-transcript'));
    expect([restarts, (await box.row('dev3.pine')).restarts]).toEqual([0, 0]);

    await box.ok(['restart', 'pine', '--fresh']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
  });

  test("a wrapper and a shell command are adapted, and the user's flags and hooks still work", async () => {
    const box = await rig(program);
    await box.trustRepo();
    const hook = `echo >> ${box.path('hooked')}`;
    const own =
      program === 'claude'
        ? [
            '--settings',
            JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command: hook }] }] } }),
          ]
        : ['-c', `notify=${JSON.stringify(['sh', '-c', hook])}`];
    box.write('bin/wrapper', `#!/bin/sh\n${program} "$@"\n`, 0o755);
    box.declareInRepo(
      'pine',
      `argv "wrapper" ${own.map((word) => JSON.stringify(word)).join(' ')}`,
      `adapter "${program}"`,
      'conversation "resume"',
    );
    box.declareInRepo(
      'oak',
      `command "GREETING='hello there' exec ${program} --model 'some model' # a comment"`,
      'conversation "resume"',
    );
    await box.ok(['validate', '--strict']);
    await box.upOnce();
    for (const name of ['pine', 'oak']) {
      await box.answer(name, `MARK-${name}`);
      await box.ok(['restart', name]);
      expect(await box.answer(name, 'RECALL')).toBe(`recalled [MARK-${name}]`);
    }
    if (REAL) await until(() => box.read('hooked'));
    expect((await box.json(['doctor'])).findings.map(({ code }) => code)).toEqual(['no-supervisor']);
    expect(await box.sh('git -C repo status --short --ignored')).toBe('');
  });
});
