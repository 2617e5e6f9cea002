// Queued prompts go in order and at most once, whatever is killed, and `interrupt` ends a turn cleanly.
import { describe, expect, test } from 'vitest';
import { endProcessesIn, until } from '../support/processes.js';
import { failure } from '../support/scenes.js';
import { PROGRAMS } from './support/rig.js';
import { blocked, done, failed, launched, NEVER, saying } from './support/turns.js';

const waiting = async (box) => (await box.queue()).prompts.map(({ text }) => text);

describe.each(PROGRAMS)('%s', (program) => {
  test('the queue waits at a dialog and pauses after a failure; interrupt leaves no text of its own', async () => {
    const box = await launched(program);
    const texts = ['ASK touch x', 'one', 'unwanted', 'FAIL', 'two'];
    const ids = [];
    for (const text of texts) ids.push(await box.enqueue(text));
    const [asking, one, unwanted, failing, two] = ids;
    const asked = await box.outcome(two);
    expect(asked).toMatchObject({ ...blocked('permission'), typed: false });
    expect(await waiting(box)).toEqual(texts.slice(1));
    await box.ok(['queue', 'rm', 'pine', unwanted]);
    expect(await box.json(['queue', 'rm', 'pine', asking])).toMatchObject(failure('in-use'));
    await box.respond(asked, 'allow');
    expect(await box.outcome(failing)).toMatchObject(failed('failed', 'the pretend model is down'));
    expect(await box.outcome(two)).toMatchObject({
      status: 'blocked',
      typed: false,
      message: saying('paused'),
    });
    expect(await box.ok(['queue', 'resume', 'pine'])).toMatchObject({ status: 'resumed' });
    expect(await box.outcome(two)).toMatchObject(done('echo two'));
    expect(await box.outcome(one)).toMatchObject(done('echo one'));
    expect(await box.outcome(unwanted)).toMatchObject(failed('removed'));
    // Claude Code tries a failed request again.
    expect(box.prompts().join(', ')).toMatch(/^ASK touch x, one, (FAIL, )+two$/);

    expect(await box.interrupt()).toMatchObject({ status: 'unchanged', exit: 0 });
    const clean = { status: 'interrupted', exit: 0, background: [], hasDraft: false };
    const held = await box.begin(NEVER);
    const after = await box.enqueue('after');
    expect(await box.interrupt()).toMatchObject({ ...clean, promptId: held });
    expect(await box.outcome(held)).toMatchObject(failed('interrupted'));
    expect(await box.queue()).toMatchObject({
      paused: saying('interrupted'),
      prompts: [{ promptId: after }],
    });
    await box.ok(['queue', 'resume', 'pine']);
    expect(await box.outcome(after)).toMatchObject(done('echo after'));

    expect(await box.ask('ASK touch y')).toMatchObject(blocked('permission'));
    expect(await box.interrupt()).toMatchObject(clean);
    await box.expectReady();
    expect(box.read('repo/y')).toBeUndefined();

    // Codex lets the command run on.
    await box.begin('RUN sh -c "touch began; sleep 900"');
    await until(() => box.read('repo/began') === '');
    await box.draft('half a thought');
    expect(await box.interrupt()).toMatchObject({
      status: 'interrupted',
      background: program === 'codex' ? [saying('sleep 900')] : [],
      hasDraft: true,
    });
    expect(await box.screen()).toContain('half a thought');
  });

  test('a keeper is killed at each step of a queued prompt', async () => {
    const box = await launched(program);
    await box.expectReady('first');
    // Before its record is in place, before and after it leaves the queue, and before its outcome is stored.
    const steps = [
      { at: '^rename .*\\.typed$' },
      { at: '^unlink .*\\.queued$' },
      { at: '^fsync .*/prompts/pine/[^/]+$', nth: 2 },
      { at: '^rename .*\\.ended$' },
    ];
    const outcomes = [];
    for (const [index, step] of steps.entries()) {
      const trap = { ...step, action: 'SIGKILL', inKeeper: true };
      const restart = box.start(['restart', 'pine'], { trap });
      expect((await restart.done).code).toBe(0);
      const promptId = await box.enqueue(`prompt ${index}`);
      await until(restart.trapped, `the keeper to reach ${step.at}`);
      await box.untilRow('dev3.pine', ({ runtime }) => runtime.state !== 'running');
      await box.ok(['restart', 'pine']);
      outcomes.push((await box.outcome(promptId)).outcome);
      await box.ok(['queue', 'resume', 'pine']);
    }
    const cut = await box.enqueue(NEVER);
    const last = await box.enqueue('last');
    await box.untilPrompted(NEVER);
    await until(async () => (await box.ok(['transcript', 'pine'])).entries.at(-1).text.trim() === NEVER);
    box.killKeepers();
    expect(await box.outcome(cut)).toMatchObject(failed('interrupted', 'cut short'));
    await box.ok(['restart', 'pine']);
    await box.ok(['queue', 'resume', 'pine']);
    expect(await box.outcome(last)).toMatchObject(done('echo last'));
    expect(outcomes).toEqual(['done', 'done', 'unknown', 'done']);
    expect(box.prompts()).toEqual(['first', 'prompt 0', 'prompt 1', 'prompt 3', NEVER, 'last']);
  });
});

test('after everything is killed, both turns show as interrupted, and the queue waits for a person', async () => {
  const box = await launched('claude', { isSupervised: true });
  await box.ok(['init', '--name', 'oak', '--trust', '--', 'codex'], { cwd: box.path('repo') });
  const cut = await box.begin(NEVER);
  await box.ok(['prompt', 'oak', `${NEVER}/else`]);
  await box.untilPrompted(`${NEVER}/else`);
  const later = await box.enqueue('later');
  await endProcessesIn(box.root);

  await box.supervise();
  for (const name of ['pine', 'oak']) {
    await box.reach(name, 'idle');
    expect(await box.agent(name)).toMatchObject({
      state: 'interrupted',
      lastTurn: { prompt: saying(NEVER), outcome: 'interrupted' },
    });
  }
  expect(await box.outcome(cut)).toMatchObject(failed('interrupted', 'cut short'));
  expect(await box.outcome(later)).toMatchObject({ status: 'blocked', typed: false });
  await box.ok(['queue', 'resume', 'pine']);
  expect(await box.outcome(later)).toMatchObject(done('echo later'));
  expect(box.prompts()).toEqual([NEVER, `${NEVER}/else`, 'later']);
});
