// Sleep and waking. What only the real programs have is in sleep-evidence.test.js.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { ageToEarlierBoot } from '../support/scenes.js';
import { openTerminal } from '../support/terminal.js';
import { PROGRAMS } from './support/rig.js';
import { done, launched, NEVER, saying } from './support/turns.js';

const refusal = (text) => ({ status: 'error', code: 'in-use', exit: 1, message: saying(text) });
const asleep = { state: 'asleep', actualState: 'asleep', problems: [] };

describe.each(PROGRAMS)('%s', (program) => {
  test('each caller wakes it in the same conversation, and no look does', async () => {
    const box = await launched(program, {
      nodes: ['ding', 'exec "server" { command "sleep 600"; }'],
      isSupervised: true,
    });
    const pids = async () =>
      (await box.ok(['agent', 'show', 'pine'])).tasks.map(({ runtime }) => runtime.pid);
    const sleep = async () =>
      expect(await box.json(['sleep', 'pine'])).toMatchObject({ status: 'asleep', exit: 0 });
    await box.expectReady('MARK-one');
    const [own, server] = await pids();

    await sleep();
    expect(isAlive(own)).toBe(false);
    expect(await box.screen()).toContain('echo MARK-one');
    expect((await box.run(['transcript', 'pine'])).stdout).toContain('echo MARK-one');
    expect(await box.reach('pine', 'done,idle')).toMatchObject({ state: 'done' });
    expect(await box.interrupt()).toMatchObject({ status: 'unchanged' });
    expect(await box.json(['sleep', 'pine'])).toMatchObject({ status: 'unchanged', exit: 0 });
    expect(await box.json(['restart', '--all'])).toMatchObject({ exit: 0 });
    expect(await box.agent()).toMatchObject(asleep);
    expect((await pids())[0]).toBe(null);
    expect(isAlive(server)).toBe(false);
    const [, restarted] = await pids();

    expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-one]'));
    await sleep();
    await box.enqueue('MARK-two');
    await box.reach('pine', 'done,idle');
    expect(box.prompts()).toContain('MARK-two');
    await sleep();
    await box.ok(['message', 'send', 'pine', '--as', 'oak', '--subject', 'hello', '-m', 'news']);
    await box.untilAgent(({ lastTurn }) => lastTurn.prompt.includes('hello') && lastTurn.outcome === 'done');
    await sleep();
    const viewer = openTerminal(box, 'tenure attach pine');
    await viewer.shows(program === 'claude' ? '❯' : '›');
    await box.untilAgent(({ state }) => state === 'idle');
    expect(await box.json(['sleep', 'pine'])).toMatchObject(refusal('viewing'));
    viewer.type('\x1c');
    await until(async () => (await box.json(['sleep', 'pine'])).exit === 0, 'the viewer to have left');
    await box.draft('unsent');
    expect(await box.json(['sleep', 'pine'])).toMatchObject(refusal('unsent text'));
    await box.press('ctrl-u');

    expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-one MARK-two]'));
    // The message is still unread, and a sleep is no reason to tell of it again.
    expect(box.prompts().filter((text) => text.startsWith('[DING]'))).toHaveLength(1);

    // A command begins no turn, so nothing is reported when it is over.
    await sleep();
    await box.enqueue('/clear');
    await box.reach('pine', 'done,idle');
    expect((await pids())[1]).toBe(restarted);
    expect((await box.task('pine')).restarts).toBe(0);
    expect(box.read('told') ?? '').not.toContain('"failed"');
  });

  test('sleep-after waits for the turn, and it stays asleep through down and a reboot', async () => {
    const box = await launched(program, { nodes: ['sleep-after "1s"'] });
    expect(await box.json(['sleep', 'pine'])).toMatchObject(refusal('no conversation'));
    const supervisor = await box.supervise();
    const gate = box.path('gate');
    const promptId = await box.begin(`HOLD ${gate}`);
    expect(await box.json(['sleep', 'pine'])).toMatchObject(refusal('in a turn'));
    fs.writeFileSync(gate, '');
    expect(await box.outcome(promptId)).toMatchObject({ outcome: 'done' });
    await box.expectReady('MARK-one');
    await box.untilAgent(({ state }) => state === 'asleep');

    await supervisor.stop();
    await box.ok(['down', '--catalog', box.catalog]);
    await box.untilNoKeeper();
    ageToEarlierBoot(box.record('dev3.pine'));
    await box.upOnce();
    expect(await box.agent()).toMatchObject(asleep);
    expect((await box.json(['doctor'])).findings.filter(({ severity }) => severity === 'fault')).toEqual([]);
    // With no supervisor, the caller launches it.
    expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-one]'));
  });

  test('it stays awake for a dialog, an error, a queue and a launch that would not resume', async () => {
    const box = await launched(program);
    const sleep = () => box.json(['sleep', 'pine']);
    await box.ask('ASK touch made');
    expect(await sleep()).toMatchObject(refusal('blocked (permission)'));
    await box.interrupt();
    await box.ask('FAIL');
    expect(await sleep()).toMatchObject(refusal('error'));
    await box.begin(NEVER);
    await box.enqueue('later');
    await box.interrupt();
    expect(await sleep()).toMatchObject(refusal('queue'));
    await box.ok(['queue', 'rm', 'pine', '--all']);

    box.runWith('pine', [], 'conversation "fresh"', 'sleep-after "1m"');
    expect(await sleep()).toMatchObject(refusal('conversation "fresh"'));
    expect((await box.run(['validate'])).stdout).toContain('sleep-after has no effect');
    box.runWith('pine', [], 'require-env "NOT_SET"');
    expect(await sleep()).toMatchObject(refusal('would be held'));
    await box.expectReady();
  });
});
