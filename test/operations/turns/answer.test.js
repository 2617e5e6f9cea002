// What needs no real program. test/agents/answer.test.js has their dialogs.
import { expect, test } from 'vitest';
import { flagsOf, rig, running } from '../../agents/support/rig.js';
import { until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

async function asking(box, command) {
  const { activity, promptId } = await box.prompt('pine', `ASK ${command}`, '--wait');
  return { id: activity.dialog.id, promptId };
}

test('a script must name the dialog, an agent may not answer it, and it is answered only once', async () => {
  const box = await running('claude');
  const { id, promptId } = await asking(box, 'echo >> ran');
  const answer = (...words) => box.json(['answer', 'pine', ...words]);
  for (const words of [
    ['allow'],
    ['--dialog', id],
    ['allow', '--text', 'x', '--dialog', id],
    ['--option', '3', '--dialog', id],
  ])
    expect(await answer(...words), words.join(' ')).toMatchObject(failure('usage', 2));

  const script = `env -u ST_AGENT tenure answer pine allow --dialog ${id} --json > part; mv part result; exec sleep 600`;
  box.declare('oak', task('exec', 'main', script));
  await box.upOnce();
  expect(JSON.parse(await until(() => box.read(box.seat('oak', 'result'))))).toMatchObject({
    code: 'denied',
  });

  const both = await Promise.all([1, 2].map(() => answer('allow', '--dialog', id)));
  expect(both.map(({ status, exit }) => `${status} ${exit}`).sort()).toEqual([
    'answered 0',
    'dialog-changed 3',
  ]);
  expect((await box.ok(['wait', 'pine', '--prompt', promptId])).answer).toBe('The command has run.');
  expect(box.read('repo/ran')).toBe('\n');
  const answers = (await box.ok(['events'])).events.filter(({ type }) => type === 'answer');
  expect(answers).toMatchObject([{ details: { dialogId: id, answer: 'allow', isConfirmed: true } }]);
});

test('on a terminal it shows the request, and answers only what was shown', async () => {
  const box = await running('codex');
  await asking(box, 'touch first');
  const late = openTerminal(box, 'tenure answer pine allow; echo "exit $?"; exec sleep 600');
  await late.shows('allow? [y/N]');
  await late.shows('touch first');
  await box.ok(['interrupt', 'pine']);
  await asking(box, 'touch second');
  late.type('y\r');
  await late.shows('exit 3');

  const terminal = openTerminal(box, 'tenure answer pine --wait; exec sleep 600');
  await terminal.shows('allow, deny or a number');
  terminal.type('allow\r');
  await terminal.shows('The command has run.');
  expect([box.read('repo/first'), box.read('repo/second')]).toEqual([undefined, '']);
  expect((await box.run(['transcript', 'pine', '--last'])).stdout).toBe('The command has run.\n');
});

test('on a terminal it waits for the request, and no key from before answers that', async () => {
  const box = await rig('claude');
  await box.trustRepo();
  box.runWith('pine', flagsOf('claude'), 'setup "until [ -e ready ]; do sleep 0.1; done"');
  await box.supervise();
  await box.prompt('pine', `RUN sh -c 'until [ -e go ]; do sleep 0.1; done'`, '--queue');
  await box.prompt('pine', 'ASK touch ran', '--queue');
  const terminal = openTerminal(box, 'tenure answer pine allow; echo "exit $?"; exec sleep 600');
  await terminal.shows('pine is setting up; waiting until it asks');
  box.write('repo/ready', '');
  await terminal.shows('pine is working');
  terminal.type('n\rtyped early');
  await terminal.shows('typed early');
  box.write('repo/go', '');
  await terminal.shows('allow? [y/N]');
  expect(terminal.lines().join('\n')).toMatch(/is ignored[^]*touch ran/);
  terminal.type('y\r');
  await terminal.shows('exit 0');
  await until(() => box.read('repo/ran') === '');

  const idle = openTerminal(box, 'tenure answer pine allow; echo "exit $?"; exec sleep 600');
  await idle.shows('exit 1');
  await idle.shows('pine shows no dialog. It is done');
});

test('on a terminal it does not wait for an agent that nothing will launch', async () => {
  const box = await running('claude');
  await box.ok(['stop', 'pine']);
  await box.prompt('pine', 'ASK touch ran', '--queue');
  const terminal = openTerminal(box, 'tenure answer pine allow; exec sleep 600');
  await terminal.shows('pine shows no dialog. It is suspended.');
  await box.ok(['agent', 'resume', 'pine']);
  await openTerminal(box, 'tenure answer pine allow; exec sleep 600').shows('no supervisor will launch it');
});

test('a dialog that it does not know is shown, and left as it is', async () => {
  const box = await running('claude');
  const { dialog } = (await box.prompt('pine', '/model')).activity;
  expect(dialog.options).toEqual([]);
  expect(await box.json(['answer', 'pine', 'allow', '--dialog', dialog.id])).toMatchObject({
    status: 'blocked',
    exit: 5,
    screen: expect.arrayContaining(['Select a model']),
    activity: { dialog },
  });
  expect((await box.ok(['interrupt', 'pine'])).status).toBe('interrupted');
  await box.reach('pine', 'idle');
  expect(await box.answer('pine', 'next')).toBe('echo next');
});
