import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { REPOSITORY, sandbox, task } from '../support/sandbox.js';
import { failure, kill } from '../support/scenes.js';
import { checkAgainstSchema } from '../support/schemas.js';

const RECORD = ['--notify', 'cat >> told'];
const HOSTILE = `"; touch ran; $(touch ran) \`touch ran\` '`;

const told = (box) => (box.read('told') ?? '').split('\n').slice(0, -1).map(JSON.parse);
const untilTold = (box, count) =>
  until(() => told(box).length >= count && told(box), `${count} notifications`);

/** pine reports each line that is typed as its state. */
function withReporter() {
  const box = sandbox();
  const script = `echo $$ >> main.pids; while read -r line; do printf '\\033]7501;%s\\007' "$line"; done`;
  box.declare('pine', task('pty', 'main', script));
  const report = async (...lines) => {
    await box.pid('pine');
    await box.ok(['send', 'pine', '--stdin'], { input: lines.map((line) => `state=${line}\n`).join('') });
  };
  return { box, report };
}

const ASKING = `blocked:kind=permission:msg=${Buffer.from(HOSTILE).toString('base64')}`;

test('a blocked agent, a finished turn and a failed one are each told once, as JSON and never as text', async () => {
  const { box, report } = withReporter();
  await box.supervise(RECORD);
  await report('idle', 'working', ASKING);
  await untilTold(box, 1);
  await report('working', 'done');
  await untilTold(box, 2);
  await report('blocked:kind=question', 'done', 'idle');
  await untilTold(box, 3);
  await report('working', 'error');
  const all = await untilTold(box, 4);
  expect(all.map(({ event }) => event)).toEqual(['blocked', 'done', 'blocked', 'failed']);
  expect(all[0]).toMatchObject({
    agent: 'dev3.pine',
    runtimeId: 'dev3.pine.main',
    message: `blocked (permission): ${HOSTILE} (dialog ${all[0].details.dialogId})`,
    details: { kind: 'permission', message: HOSTILE, request: HOSTILE },
  });
  all.forEach(checkAgainstSchema);
  expect(box.read('ran')).toBe(undefined);
});

test('failures and parking are told; a good end, a stop and the past are not', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  box.declare('oak', 'restart { on "failure" }', task('exec', 'main', 'true'));
  box.declare('elm', 'restart { attempts 1; mode "fail" }', task('exec', 'main', 'exit 3'));
  const summary = (all) => all.map(({ agent, event }) => `${agent} ${event}`).sort();
  const first = await box.supervise(RECORD);
  expect(summary(await untilTold(box, 3))).toEqual(['dev3.elm failed', 'dev3.elm failed', 'dev3.elm parked']);
  await first.stop();
  fs.rmSync(box.path('told'));

  await box.supervise(RECORD);
  await box.ok(['restart', 'pine']);
  await kill(await box.pid('pine', 'main', 2));
  await untilTold(box, 1);
  await box.pid('pine', 'main', 3);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  box.declare('ash', 'require-env "ABSENT"', task('exec'));
  expect((await untilTold(box, 2)).map(({ event, message }) => `${event} ${message}`)).toEqual([
    'failed killed by SIGKILL',
    expect.stringMatching(/^failed unset-variable/),
  ]);
});

const outbox = (box) => fs.readdirSync(box.hostPath('outbox'));
const untilNoted = (box) => until(() => box.read(box.hostPath('notified.json')));

/** A new hold is told after all that came before it, so what has not been started by then never will be. */
async function allTold(box) {
  box.declare('last', 'require-env "ABSENT"', task('exec'));
  await until(() => told(box).some(({ agent }) => agent === 'dev3.last') && outbox(box).length === 0);
  return told(box)
    .flatMap(({ agent, event }) => (agent === 'dev3.last' ? [] : event))
    .sort();
}

test.each([
  ['no supervisor', false, ['blocked', 'done']],
  ['a supervisor without the flag', true, []],
])('of what happened under %s, the next one tells only what is wanted', async (_, isSupervised, expected) => {
  const { box, report } = withReporter();
  const first = await box.supervise(RECORD);
  await box.pid('pine');
  await untilNoted(box);
  await first.stop('SIGKILL');
  const between = isSupervised && (await box.supervise());
  if (between) await until(() => between.stdout.includes('adopted'));
  await report('working', ASKING, 'working', 'done');
  await until(() => box.read(box.hostPath('journal.jsonl')).includes('"done"'));
  if (between) await between.stop();
  await box.supervise(RECORD);
  await untilNoted(box);
  expect(await allTold(box)).toEqual(expected);
});

test.each([
  ['the same hold', 'ABSENT', ['failed']],
  ['another hold', 'MISSING', ['failed', 'failed']],
])('a new supervisor that finds %s tells only what is news', async (_, variable, expected) => {
  const box = sandbox();
  box.declare('ash', 'require-env "ABSENT"', task('exec'));
  const first = await box.supervise(RECORD);
  await untilTold(box, 1);
  await first.stop('SIGKILL');
  box.declare('ash', `require-env "${variable}"`, task('exec'));
  const second = await box.supervise(RECORD);
  await until(() => second.stdout.includes(variable));
  expect(await allTold(box)).toEqual(expected);
});

test.each([
  ['the same supervisor', false],
  ['the next supervisor', true],
])('a command that failed is run again by %s, for that event alone', async (_, isReplaced) => {
  const { box, report } = withReporter();
  const flaky = [
    '--notify',
    'read -r line; case $line in *blocked*) test -e mended || exit 7;; esac; echo "$line" >> told',
  ];
  const first = await box.supervise(flaky);
  await report('working', 'blocked:kind=question', 'working', 'done');
  await until(() => first.stdout.includes('tried again') && told(box).length === 1);
  if (isReplaced) await first.stop();
  box.write('mended', '');
  if (isReplaced) await box.supervise(flaky);
  expect(await allTold(box)).toEqual(['blocked', 'done']);
});

test('a command that outlasts its supervisor is not run again, nor by one that is refused', async () => {
  const { box, report } = withReporter();
  const slow = ['--notify', 'cat >> told; until [ -e go ]; do sleep 0.05; done'];
  const first = await box.supervise(slow);
  await report('working', 'done');
  await untilTold(box, 1);
  expect(await box.json(['up'])).toMatchObject(failure('supervisor-running'));
  expect(outbox(box)).toHaveLength(1);
  await first.stop('SIGKILL');
  const second = await box.supervise(slow);
  await until(() => second.stdout.includes('adopted'));
  box.write('go', '');
  expect(await allTold(box)).toEqual(['done']);
});

test('a task that is lost with its keeper is told', async () => {
  const box = sandbox();
  box.declare('pine', task('pty'));
  await box.supervise(RECORD);
  await box.pid('pine');
  await kill(box.keepers('pty')[0]);
  expect(await untilTold(box, 1)).toMatchObject([{ event: 'failed', message: 'ended, exit unrecorded' }]);
});

test.each([
  ['its program is killed', (box) => kill(box.pids('pine')[0]), [/^killed by SIGKILL/]],
  ['its keeper is killed', (box) => kill(box.keepers('pty')[0]), [/^ended, exit unrecorded/]],
  ['it is restarted', (box) => box.ok(['restart', 'pine']), []],
  [
    'it is restarted with a prompt waiting',
    (box) => box.ok(['prompt', 'pine', 'next', '--queue']).then(() => box.ok(['restart', 'pine'])),
    [/cut short.*; 1 queued, and paused$/],
  ],
])('a turn that ends because %s is told at most once', async (_, end, messages) => {
  const box = sandbox();
  box.declare('pine', task('pty', 'main', `exec node ${REPOSITORY}test/operations/mail/listener.cjs`));
  box.write(box.seat('pine', 'busy'), '');
  await box.supervise(RECORD);
  await box.pid('pine');
  await box.ok(['prompt', 'pine', 'work']);
  await end(box);
  await box.pid('pine', 'main', 2);
  // Events are dealt with in order, so this one's notification is the last.
  box.declare('zed', 'restart { attempts 1; mode "fail" }', task('exec', 'main', 'exit 3'));
  await until(() => told(box).some(({ event }) => event === 'parked') && outbox(box).length === 0);
  expect(told(box).filter(({ agent }) => agent === 'dev3.pine')).toMatchObject(
    messages.map((message) => ({ event: 'failed', message: expect.stringMatching(message) })),
  );
});

test('a command that hangs delays no restart, no later command and no end of the supervisor', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const supervisor = await box.supervise(['--notify', 'echo $$ >> told; exec sleep 600']);
  for (const nth of [1, 2]) {
    await kill(await box.pid('pine', 'main', nth));
    await untilTold(box, nth);
  }
  await box.pid('pine', 'main', 3);
  expect((await supervisor.stop()).code).toBe(0);
  expect(told(box).map(isAlive)).toEqual([true, true]);
});

test('a command that fails is reported, and supervision goes on', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const supervisor = await box.supervise(['--notify', 'echo no route >&2; exit 7']);
  await kill(await box.pid('pine'));
  await until(() => supervisor.stdout.includes('the notify command exited with 7: no route'));
  await kill(await box.pid('pine', 'main', 2));
  await box.pid('pine', 'main', 3);
});

test('it needs a command, and a supervisor that stays', async () => {
  const box = sandbox();
  for (const words of [
    ['up', '--once', ...RECORD],
    ['up', '--notify', ''],
    ['service', 'print', '--notify', ''],
  ])
    expect(await box.json(words)).toMatchObject(failure('usage', 2));
});

test('service install puts the command in the unit as one word, and can change it', async () => {
  const box = sandbox();
  const install = (...words) => box.ok(['service', 'install', '--file-only', ...words]);
  expect((await install('--notify', 'echo "$A" 5%\nb')).text).toContain(
    ' up "--notify=echo \\"$$A\\" 5%%\\x0ab" --catalog ',
  );
  expect((await install()).text).not.toContain('notify');
});

/** Runs the line of docs/keep-a-fleet-running.md that holds `word`. */
function startExample(box, word) {
  const lines = fs.readFileSync(`${REPOSITORY}docs/keep-a-fleet-running.md`, 'utf8').split('\n');
  box.spawn('sh', ['-c', `exec ${lines.find((line) => line.startsWith(`tenure up --notify '${word}`))}`]);
}

testWith('jq')('the notify-send example passes the words on as they are', async () => {
  const { box, report } = withReporter();
  box.write('bin/notify-send', '#!/bin/sh\nprintf "%s\\n" "$@" > shown~; mv shown~ shown\n', 0o755);
  startExample(box, 'notify-send');
  await report(ASKING);
  const shown = await until(() => box.read('shown'));
  const { id } = (await box.ok(['agent', 'show', 'pine'])).activity.dialog;
  expect(shown).toBe(`--\ntenure\ndev3.pine blocked: blocked (permission): ${HOSTILE} (dialog ${id})\n`);
});

testWith('curl')('the webhook example posts the event', async () => {
  const { box, report } = withReporter();
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const asked = once(server, 'request');
  box.write('home/.webhook', `url = "http://127.0.0.1:${server.address().port}/"\n`);
  startExample(box, 'curl');
  await report('working', 'done');
  const [request, response] = await asked;
  expect(JSON.parse(await text(request))).toMatchObject({ event: 'done', agent: 'dev3.pine' });
  response.end();
});
