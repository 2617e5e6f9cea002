// Text must not become a command, in a coding agent or in what has its terminal after it.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commandOf, signal, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';
import { declarePi } from './support/pi.js';
import { flagsOf, PROGRAMS, REAL, rig, running } from './support/rig.js';

const mail = (box, subject) =>
  box.ok(['message', 'send', 'pine', '--as', 'ada', '-m', 'x', '--subject', subject]);
const enter = (box, line) => box.ok(['send', 'pine', line, '--key', 'enter']);

/** Claude Code reports no turn that is over at once, and only an adapter would find it in the transcript. */
async function expectTurn(box, name) {
  const hold = `HOLD ${box.path(name)}`;
  const result = box.prompt('pine', hold, '--wait');
  await box.untilPrompted(hold);
  await box.reach('pine', 'working');
  box.write(name, '');
  expect(await result).toMatchObject({ status: 'done' });
}

/** Neither a prompt nor mail reaches the shell, which still runs what a person types. */
async function expectShellIsSafe(box) {
  await box.reach('pine', 'unknown');
  await mail(box, 'red; touch ran #late');
  expect(await box.prompt('pine', 'touch ran #late')).toMatchObject({
    ...failure('no-activity'),
    typed: false,
  });
  expect((await box.ok(['ls'])).agents[0].activity.state).toBe('unknown');
  expect((await box.ok(['peek', 'pine'])).text).not.toContain('#late');
  fs.rmSync(box.path('repo/last'), { force: true });
  await box.ok(['send', 'pine', '--key', 'ctrl-u']);
  await enter(box, 'touch last');
  await until(() => box.read('repo/last') === '', 'the shell to run a line');
  expect(box.read('repo/ran')).toBeUndefined();
}

describe.each(PROGRAMS)('%s', (program) => {
  const call = [program, ...flagsOf(program), ...(program === 'codex' ? ['--no-daemon'] : [])].join(' ');

  async function supervised(...nodes) {
    const box = await rig(program);
    await box.trustRepo();
    box.declareInRepo('pine', 'ding', ...nodes);
    await box.supervise();
    await box.untilRow('dev3.pine', 'running');
    return box;
  }

  async function killProgram(box) {
    const { pids } = await box.task('pine');
    const isProgram = (pid) => commandOf(pid).includes(program) && !commandOf(pid).includes('exec bash');
    for (const pid of pids.filter(isProgram)) signal(pid, 'SIGKILL');
  }

  test.each([[[]], [[`adapter "${program}"`]]])('killed before `exec bash`, with %j', async (nodes) => {
    const box = await supervised(`command "${call}; exec bash --norc"`, ...nodes);
    await box.reach('pine', 'idle');
    await mail(box, 'red; touch ran #1');
    await until(() => box.prompts().some((prompt) => prompt.includes('touch ran #1')));
    await expectTurn(box, 'hello');
    await killProgram(box);
    await expectShellIsSafe(box);
  });

  if (REAL)
    test('started by hand, then suspended, brought back and left', async () => {
      const box = await supervised('argv "bash" "--norc"');
      await enter(box, call);
      await box.reach('pine', 'idle');
      await expectTurn(box, 'one');
      await box.ok(['send', 'pine', '--key', 'ctrl-z']);
      await expectShellIsSafe(box);
      await enter(box, 'fg');
      await until(() => box.prompts().some((prompt) => prompt.startsWith('[DING]')));
      await expectTurn(box, 'two');
      await enter(box, '/exit');
      await expectShellIsSafe(box);
    });

  if (REAL)
    test('a "!" after white space or an invisible character runs nothing', async () => {
      const box = await running(program);
      for (const start of [' ', '\n', '\t', '\u200b', '\ufeff', 'a\n'])
        expect(await box.answer('pine', `${start}!touch ran`)).toContain('!touch ran');
      expect(box.read('repo/ran')).toBeUndefined();
    });

  test('a bare "exit", or a slash after white space, is text or is refused', async () => {
    const box = await running(program);
    for (const text of ['exit', ' quit', ':wq!', ' /status', '\n/status', '\u200b/status'])
      expect(await box.prompt('pine', text, '--wait'), text).toMatchObject(
        program === 'claude'
          ? { ...failure('usage', 2), typed: false }
          : { status: 'done', answer: `echo ${text.trim()}` },
      );
    for (const text of ['exit now', 'say /status', ' /etc/hosts is wrong'])
      expect(await box.answer('pine', text)).toBe(`echo ${text.trim()}`);
  });

  if (REAL && program === 'claude')
    test('a subject attaches no file, as a prompt would', async () => {
      const box = await supervised(`command "${call}"`);
      box.write('repo/mailed.txt', 'MARK-mailed\n');
      box.write('repo/prompted.txt', 'MARK-prompted\n');
      await box.reach('pine', 'idle');
      await mail(box, 'see @mailed.txt \\');
      await until(() => box.prompts().some((prompt) => prompt.includes('mailed.txt')));
      await box.answer('pine', 'see @prompted.txt now');
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-prompted]');
    });

  if (REAL && program === 'claude')
    test('a command fails if it is interrupted', async () => {
      const box = await rig(program);
      box.write('repo/.claude/commands/release.md', `HOLD ${box.path('go')}`);
      await box.init('pine', '--trust');
      await box.upOnce();
      const release = async (end) => {
        const waiting = box.start(['prompt', 'pine', '/release', '--wait', '--json']);
        await box.reach('pine', 'working');
        await end();
        return resultOf(await waiting.done);
      };
      expect((await release(() => box.write('go', ''))).status).toBe('done');
      fs.rmSync(box.path('go'));
      expect(await release(() => box.ok(['send', 'pine', '--key', 'escape']))).toMatchObject({
        status: 'failed',
        message: expect.stringContaining('interrupted'),
      });
    });
});

if (REAL)
  test('Pi gets no "!", which it would run even after a space', async () => {
    const box = await rig('claude');
    const { heard } = await declarePi(box, ['one'], 'ding');
    await box.supervise();
    await box.reach('pine', 'idle');

    for (const text of ['!touch ran', ' !touch ran', '\n\ufeff!!touch ran', '/new'])
      expect(await box.prompt('pine', text)).toMatchObject({ ...failure('usage', 2), typed: false });
    const texts = ['say !touch ran', 'say\n!touch ran', 'ends in \\'];
    for (const text of texts) expect((await box.prompt('pine', text, '--wait')).status).toBe('done');
    await mail(box, '!touch ran');
    await until(() => heard.length > texts.length);
    expect(heard).toEqual([...texts, expect.stringContaining('touch ran (from ada)')]);
    expect(box.read('repo/ran')).toBeUndefined();

    await box.reach('pine', 'done');
    await enter(box, ' !touch ran');
    await until(() => box.read('repo/ran') === '', 'Pi to run the same text from send');
  });
