// A state belongs to the process that reported it, and text stays text.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openTop } from '../../frontends/top/support.js';
import { signal, statOf, until } from '../../support/processes.js';
import { resultOf, sandbox } from '../../support/sandbox.js';
import { failure, kill } from '../../support/scenes.js';

const REPORT = `report() { printf '\\033]7501;state=%s\\007' "$1"; }`;
const TURN = 'report working; printf "%s\\n" "$line" >> heard; report done';
const CHAT = `${REPORT}; echo $$ >> main.pids; report idle; while read -r line; do ${TURN}; done`;
const AWAIT_GO = 'until [ -e go ]; do sleep 0.05; done';
const SHELL = 'bash --norc';

// It takes pastes as a full-screen program does. Files in its folder make it deaf, fatal or busy.
const SCREEN = `const fs = require('node:fs');
const report = (state) => process.stdout.write('\\x1b]7501;state=' + state + '\\x07');
let line = '';
fs.appendFileSync('main.pids', process.pid + '\\n');
process.stdin.setRawMode(true);
process.stdout.write('\\x1b[?2004h');
report('idle');
while (fs.existsSync('deaf')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
process.stdin.setEncoding('utf8').on('data', (keys) => {
  if (fs.existsSync('fatal')) process.exit(1);
  if (keys === '\\x1b' || keys === 'i') return report('idle');
  if (!(line += keys).endsWith('~\\r')) return;
  report('working');
  fs.appendFileSync('heard', line.slice(6, -7).replaceAll('\\r', '|') + '\\n');
  line = '';
  if (!fs.existsSync('busy')) report('done');
});`;

async function launched(command, { files = [], nodes = [] } = {}) {
  const box = sandbox();
  box.write('bin/chat', `#!/bin/sh\n${CHAT}\n`, 0o755);
  box.write('bin/screen', `#!${process.execPath}\n${SCREEN}\n`, 0o755);
  for (const name of files) box.write(box.seat('pine', name), '');
  box.declare('pine', `argv "bash" "-c" ${JSON.stringify(command)}`, ...nodes);
  await box.upOnce();
  const file = (name) => box.read(box.seat('pine', name));
  return Object.assign(box, {
    file,
    prompt: (text, ...flags) => box.json(['prompt', 'pine', '--stdin', '--wait', ...flags], { input: text }),
    state: async () => (await box.ok(['ls'])).agents[0].activity.state,
    reach: (state) => box.ok(['wait', 'pine', '--until', state, '--timeout', '60s']),
    enter: (line) => box.ok(['send', 'pine', line, '--key', 'enter']),
    /** The shell has run all that it was given, and no prompt was among that. */
    async expectNothingRan() {
      await box.ok(['send', 'pine', 'touch last', '--key', 'enter']);
      await until(() => file('last') === '', 'the shell to run a line');
      expect(file('ran')).toBeUndefined();
    },
    async expectNoState() {
      expect(await box.state()).toBe('unknown');
      expect(await box.prompt('touch ran', '--timeout', '500ms')).toMatchObject({
        ...failure('no-activity'),
        typed: false,
      });
      await box.expectNothingRan();
    },
  });
}

const DONE = { status: 'done', typed: true };

describe('a state ends with its reporter', () => {
  test.each([
    ['a wrapper that becomes a shell', `chat; exec ${SHELL}`],
    [
      'a wrapper that stays, and runs lines in silence',
      'chat 2>&-; while read -r line; do eval "$line"; done',
    ],
    ['a relay with a terminal of its own', `script -qc 'chat; exec ${SHELL}' /dev/null`],
  ])('killed under %s', async (_, command) => {
    const box = await launched(`exec 2>/dev/null; ${command}`);
    expect(await box.prompt('touch ran')).toMatchObject(DONE);
    await kill(await box.pid('pine'));
    await box.expectNoState();
    expect(box.file('heard')).toBe('touch ran\n');
  });

  test.each([SHELL, 'sh -s 2>/dev/null'])('when it becomes %s in its own pid', async (shell) => {
    const box = await launched(`${REPORT}; report idle; read -r line; ${TURN}; read -r line; exec ${shell}`);
    expect(await box.prompt('touch ran')).toMatchObject(DONE);
    await box.enter('quit');
    await box.reach('unknown');
    await box.expectNoState();
  });

  test.each([
    ['became a shell', '. ./once; exec bash --rcfile rc'],
    ['left a wrapper that runs lines', 'sh once; . ./rc; sh -s 2>/dev/null; :'],
  ])('even if its last report is read after it %s', async (_, command) => {
    const box = await launched(`until [ -e rc ]; do sleep 0.05; done; ${command}`);
    box.write(
      box.seat('pine', 'once'),
      `${REPORT}; report idle; read -r line; ${TURN}; ${AWAIT_GO}; report idle`,
    );
    box.write(box.seat('pine', 'rc'), 'touch gone');
    expect(await box.prompt('touch ran')).toMatchObject(DONE);
    const [keeper] = box.keepers();
    signal(keeper, 'SIGSTOP');
    box.write(box.seat('pine', 'go'), '');
    await until(() => box.file('gone') === '');
    signal(keeper, 'SIGCONT');
    await box.reach('unknown');
    await box.expectNoState();
  });

  test('a job that is suspended or in the background has none, until it is back', async () => {
    const box = await launched(`exec ${SHELL}`);
    await box.enter('chat');
    expect(await box.prompt('one')).toMatchObject(DONE);
    const pid = await box.pid('pine');
    await box.ok(['send', 'pine', '--key', 'ctrl-z']);
    await until(() => statOf(pid).state === 'T');
    await box.expectNoState();
    const { agents } = await box.json(['restart', 'pine', '--when-idle']);
    expect(agents).toMatchObject([{ status: 'blocked', message: expect.stringContaining('suspended') }]);
    await box.enter('bg');
    fs.rmSync(box.seat('pine', 'last'));
    await box.expectNoState();
    await box.enter('fg');
    await box.reach('done');
    expect(await box.prompt('two')).toMatchObject(DONE);

    await box.ok(['send', 'pine', '--key', 'ctrl-z']);
    await box.reach('unknown');
    await box.enter('chat');
    await box.reach('idle');
    expect(await box.prompt('three')).toMatchObject(DONE);
    expect(box.file('heard')).toBe('one\ntwo\nthree\n');
  });

  test('wait and top see a silent end, and mail waits for the next program', async () => {
    const box = await launched('exec 2>/dev/null; chat; read -r line; echo "$line" > next; chat; :', {
      nodes: ['ding'],
    });
    await box.supervise();
    const top = await openTop(box);
    await top.shows(/pine +idle/);
    expect(await box.prompt('one')).toMatchObject(DONE);
    await kill(await box.pid('pine'));
    await top.shows(/pine +running/);
    await box.reach('unknown');
    await box.ok(['message', 'send', 'pine', '--as', 'ada', '-m', 'x', '--subject', 'red; touch X #1']);
    expect(await box.prompt('two')).toMatchObject({
      ...failure('no-activity'),
      message: expect.stringContaining('has ended'),
    });
    await box.enter('by hand');
    await until(() => box.file('heard').includes('[DING]'));
    expect(box.file('next')).toBe('by hand\n');
  });

  test('in a turn, which then fails', async () => {
    const box = await launched(`screen; exec ${SHELL}`, { files: ['busy'] });
    const waiting = box.start(['prompt', 'pine', 'one', '--wait', '--json']);
    await box.reach('working');
    await kill(await box.pid('pine'));
    expect(resultOf(await waiting.done)).toMatchObject({ status: 'failed', typed: true, exit: 1 });
    expect((await box.ok(['restart', 'pine', '--when-idle'])).agents[0].status).toBe('restarted');
  });
});

describe('between the text and its Enter', () => {
  const NOT_SUBMITTED = { status: 'failed', typed: true, message: expect.stringContaining('not submitted') };

  test('a program that ends leaves the shell no Enter', async () => {
    const box = await launched(`screen; exec ${SHELL}`);
    expect(await box.prompt('touch ran')).toMatchObject(DONE);
    box.write(box.seat('pine', 'fatal'), '');
    expect(await box.prompt('touch ran')).toMatchObject(NOT_SUBMITTED);
    await box.expectNothingRan();
  });

  test.each([
    ['a line', 'touch ran # x'],
    ['more than the terminal holds', `touch ran # ${'x'.repeat(100_000)}`],
  ])('%s waits for a program that is not reading, and is withdrawn if it is killed', async (_, text) => {
    const twins = [0, 1].map(() => launched(`screen; stty sane; exec ${SHELL}`, { files: ['deaf'] }));
    const [slow, killed] = await Promise.all(twins);
    for (const box of [slow, killed]) {
      await box.reach('idle');
      await until(async () => (await box.prompt(text, '--timeout', '1s')).typed);
    }
    fs.rmSync(slow.seat('pine', 'deaf'));
    await slow.reach('done');
    expect(slow.file('heard')).toBe(`${text}\n`);
    await kill(await killed.pid('pine'));
    await killed.expectNoState();
  });
});

test.each([
  [
    'through a helper that ends',
    `report() { /usr/bin/printf '\\033]7501;state=%s\\007' "$1"; }; report idle`,
  ],
  ['and then runs other programs', `${REPORT}; report idle; sleep 0.3`],
  ['and then becomes the program that reads', `${REPORT}; report idle; exec sh -c "$(cat reader)"`],
])('a script that reports %s keeps its state', async (_, start) => {
  const loop =
    'while line=$(head -n 1); do report working; sh -c "echo a; sleep 0.3"; sleep 0.3; report done; done';
  const box = await launched(`cat > reader <<'END'\n${REPORT}; ${loop}\nEND\n${start}; ${loop}`);
  for (const text of ['one', 'two']) expect(await box.prompt(text)).toMatchObject(DONE);
  expect(await box.state()).toBe('done');
});

describe('a program that tenure does not know', () => {
  const REFUSED = { ...failure('usage', 2), typed: false };

  test('gets no text that starts with a sigil', async () => {
    const box = await launched('exec screen');
    const hidden = [' ', '\n\t', '\u200b', '\ufeff\u00a0', '\u3164', '\u0301'].map((start) => `${start}!ls`);
    for (const text of [...[...'!/#$@:%\\！'].map((sign) => `${sign}ls`), ...hidden, 'exit', ' quit'])
      expect(await box.prompt(text), text).toMatchObject(REFUSED);
    for (const text of ['exit now', 'run !ls', '- one\n!two', '[a] \u009b201~', 'see @a', 'b\\'])
      expect(await box.prompt(text), text).toMatchObject(DONE);
    expect(box.file('heard')).toBe('exit now\nrun !ls\n- one|!two\n[a] \ufffd201~\nsee @a \nb\\ \n');
  });

  test('nor a later line that does, if it reads a line at a time', async () => {
    const box = await launched("printf '\\033[?2004h'; exec chat");
    for (const text of ['one\n !two', 'one\u2028/two']) expect(await box.prompt(text)).toMatchObject(REFUSED);
    expect(await box.prompt('one\ntwo')).toMatchObject(DONE);
  });

  test('fails a turn that ends idle only if someone interrupted it', async () => {
    const box = await launched('exec screen', { files: ['busy'] });
    for (const [keys, status] of [
      [['--key', 'escape'], 'failed'],
      [['i'], 'done'],
    ]) {
      const waiting = box.start(['prompt', 'pine', 'work', '--wait', '--json']);
      await box.reach('working');
      await box.ok(['send', 'pine', ...keys]);
      expect(resultOf(await waiting.done).status).toBe(status);
    }
  });
});

test('no key can begin a turn once restart --when-idle has found the pause', async () => {
  const linger = `trap 'touch stopping; ${AWAIT_GO}; exit' TERM`;
  const box = await launched(`${linger}; ${CHAT}`, { nodes: ['stop-grace "60s"'] });
  await box.reach('idle');
  await box.enter('before');
  await box.reach('done');
  const restart = box.start(['restart', 'pine', '--when-idle', '--settle', '0s']);
  await until(() => box.file('stopping') === '');
  expect(await box.json(['send', 'pine', 'during', '--key', 'enter'])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('being restarted'),
  });
  box.write(box.seat('pine', 'go'), '');
  expect((await restart.done).code).toBe(0);
  await box.enter('after');
  await until(() => box.file('heard') === 'before\nafter\n');
});
