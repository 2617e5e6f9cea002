// What holds for any program on a terminal, shown with shell scripts.
import { expect, test } from 'vitest';
import * as library from '../../../dist/index.js';
import { signal, until } from '../../support/processes.js';
import { resultOf, sandbox, task } from '../../support/sandbox.js';
import { failure, kill } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

const UNKNOWN = { state: 'unknown', kind: null, message: null, since: null };
const report = (fields) => `\x1b]7501;${fields}\x1b\\`;
const base64 = (text) => Buffer.from(text).toString('base64').replace(/=+$/, '');

/** Agents that print whatever the test gives them, and never read their terminals. */
async function puppets(...names) {
  const box = sandbox();
  for (const name of names)
    box.declare(name, 'command "echo $$ >> main.pids; rm -f in; mkfifo in; echo ready; exec cat 0<> in"');
  await box.upOnce();
  let marks = 0;
  const print = async (name, text) => {
    await box.sh(
      `until [ -p '${box.seat(name, 'in')}' ]; do sleep 0.02; done; cat > '${box.seat(name, 'in')}'`,
      { input: `${text}mark ${(marks += 1)}.\r\n` },
    );
    await box.ok(['peek', name, '--wait', `mark ${marks}.`]);
    return (await box.ok(['agent', 'show', name])).activity;
  };
  return { box, print };
}

test('records replace, nest and clear as the protocol says', async () => {
  const { print } = await puppets('pine');
  const after = (...reports) => print('pine', reports.map(report).join(''));
  expect(await after()).toEqual(UNKNOWN);
  const working = await after(`state=working:msg=${base64('one')}`);
  expect(working).toMatchObject({ state: 'working', kind: null, message: 'one' });
  expect(await after('state=working:kind=auth')).toEqual({ ...working, message: null });
  expect(await after('state=asleep', 'nonsense', 'state=idle:id=a b', 'state=done:id=child')).toEqual({
    ...working,
    message: null,
  });
  expect(
    await after('state=idle', 'state=blocked:kind=question:id=startup/hooks', 'state=clear:id=start'),
  ).toMatchObject({ state: 'blocked', kind: 'question' });
  expect(await after('state=clear:id=startup')).toMatchObject({ state: 'idle' });
  expect(await print('pine', '\x1b]7501;state=error\x07')).toMatchObject({ state: 'error' });
  expect(await after('state=clear')).toEqual(UNKNOWN);
  expect(await print('pine', `${report('state=done')}\x1bc`)).toEqual(UNKNOWN);
});

test('what a program reports is bounded, stays text, and cannot wash out the journal', async () => {
  const { box, print } = await puppets('pine');
  const hostile = `state=blocked:id=z:msg=${base64(`a\x1b[2J\x07\u009b\u202e\nb${'c'.repeat(5000)}`)}`;
  const flood = Array.from(
    { length: 20_000 },
    (_, index) => report(`state=${index % 2 ? 'idle' : 'working'}`) + report(`state=idle:id=${index}`),
  );
  const { state, message } = await print(
    'pine',
    [...flood.slice(0, 19_000), report(hostile), ...flood.slice(19_000)].join(''),
  );
  expect([state, message.slice(0, 9), message.length <= 2048]).toEqual(['blocked', 'a [2J bcc', true]);
  for (const command of ['ls', 'tasks']) {
    const [, row] = (await box.run([command])).stdout.split('\n');
    expect(row).toMatch(/^[ -~]{1,200}…$/);
  }
  const events = await until(async () => {
    const { events } = await box.ok(['events', '-n', '100000']);
    return events.at(-1).details.state === 'blocked' && events;
  });
  expect([events[0].type, events.length < 200]).toEqual(['launch', true]);
});

test('activity ends with its launch, and a paused keeper makes it unknown', async () => {
  const { box, print } = await puppets('pine');
  await print('pine', report('state=blocked'));
  const [keeper] = box.keepers();
  signal(keeper, 'SIGSTOP');
  expect((await box.row('dev3.pine')).activity).toEqual({
    ...UNKNOWN,
    message: 'its keeper does not answer',
  });
  signal(keeper, 'SIGCONT');
  await box.ok(['restart', 'pine']);
  expect((await box.row('dev3.pine')).activity).toEqual(UNKNOWN);
});

test('the query is answered once, by the keeper, and no viewer sees it', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    task(
      'pty',
      'main',
      "stty raw -echo; echo ready; head -c 1; printf '\\033]7501;?\\033\\\\'; head -c 10 > answer; echo finished; exec sleep 600",
    ),
  );
  await box.upOnce();
  const terminal = openTerminal(box, 'tenure attach pine');
  await terminal.shows('ready');
  terminal.type('x');
  await terminal.shows('finished');
  expect([box.read(box.seat('pine', 'answer')), terminal.raw.includes('7501')]).toEqual([report('?'), false]);
});

test('wait returns for all or for any, misses no brief state, and follows a restart', async () => {
  const { box, print } = await puppets('pine', 'oak');
  await print('pine', report('state=working'));
  await print('oak', report('state=working'));
  const site = { catalog: box.catalog, ids: ['pine', 'oak'] };
  const late = await library.wait({ ...site, until: ['done'], timeoutMs: 0 });
  expect(late).toMatchObject({
    code: 'timeout',
    agents: Array(2).fill({ reached: false, activity: { state: 'working' } }),
  });
  expect(await library.wait({ ...site, until: ['working'], timeoutMs: 0 })).toMatchObject({
    status: 'reached',
  });

  await box.supervise();
  const all = library.wait({ ...site, until: ['done', 'error'] });
  const any = library.wait({ ...site, until: ['done'], any: true });
  await print('pine', '');
  await print('pine', report('state=done') + report('state=working'));
  expect((await any).agents).toMatchObject([
    { reached: true, activity: { state: 'done' } },
    { reached: false },
  ]);
  await kill(await box.pid('oak'));
  await box.pid('oak', 'main', 2);
  await box.ok(['peek', 'oak', '--wait', 'ready']);
  await print('oak', report('state=error'));
  expect((await all).agents.map(({ activity }) => activity.state)).toEqual(['done', 'error']);

  const doomed = box.start(['wait', 'pine', '--until', 'idle', '--json']);
  await box.ok(['agent', 'suspend', 'pine']);
  expect(resultOf(await doomed.done)).toMatchObject({
    ...failure('not-running'),
    message: expect.stringContaining('suspended'),
  });
  expect(await box.json(['wait', 'oak', '--until', 'done,asleep'])).toMatchObject(failure('usage', 2));
});

test('prompt refuses a program that reports no state, and names send', async () => {
  const box = sandbox();
  box.declare('pine', 'command "exec cat > typed"');
  await box.upOnce();
  for (const flags of [['--timeout', '100ms'], []])
    expect(await box.json(['prompt', 'pine', 'hello', ...flags])).toMatchObject({
      ...failure('no-activity'),
      typed: false,
      message: expect.stringContaining('tenure send dev3.pine'),
    });
  for (const words of [[], [' '], ['text', '--stdin']])
    expect(await box.json(['prompt', 'pine', ...words])).toMatchObject(failure('usage', 2));
  expect(await box.json(['transcript', 'pine'])).toMatchObject(failure('not-found'));
  await box.ok(['send', 'pine', 'raw', '--key', 'enter']);
  expect(await until(() => box.read(box.seat('pine', 'typed')))).toBe('raw\n');
});

test('any program that reports its state can be prompted, but not over an unsent line', async () => {
  const box = sandbox();
  const say = (state) => `printf '\\033]7501;state=${state}\\007'`;
  box.write(
    box.seat('pine', 'chat'),
    `${say('idle')}; while read -r line; do ${say('working')}; echo "$line" >> heard; ${say('done')}; done`,
  );
  box.declare('pine', 'argv "sh" "chat"');
  await box.upOnce();
  const prompt = (text) => box.json(['prompt', 'pine', text, '--wait']);
  expect(await prompt('one')).toMatchObject({ status: 'done', exit: 0, answer: null, answerError: null });
  expect(await prompt('two\nlines')).toMatchObject({ ...failure('io'), typed: false });
  await box.ok(['send', 'pine', 'dr']);
  expect(await prompt('three')).toMatchObject({ status: 'blocked', exit: 5, typed: false });
  await box.ok(['send', 'pine', '--key', 'backspace', '--key', 'backspace']);
  await Promise.all(['four', 'five'].map(prompt));
  expect(box.read(box.seat('pine', 'heard')).split('\n').sort()).toEqual(['', 'five', 'four', 'one']);
});
