import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal, statOf, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import { failure, runningAgent } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

// Draws on the alternate screen only when something changes, so a new viewer depends on the repaint.
const FULL_SCREEN = String.raw`
  let typed = '';
  const draw = () => {
    const { columns, rows } = process.stdout;
    process.stdout.write('\x1b[2J\x1b[1;1H\x1b[31msize ' + columns + 'x' + rows + '\x1b[0m\x1b[3;5Htyped ' + JSON.stringify(typed) + '\x1b[' + rows + ';1Hfoot');
  };
  process.stdout.write('\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1h\x1b[?1000h');
  process.stdout.on('resize', draw);
  process.stdin.setRawMode(true).setEncoding('utf8').on('data', (text) => {
    if (text === 'Q') process.exit(3);
    if (text === '?') return process.stdout.write('\x1b[9;9H\x1b[6n');
    typed += text;
    draw();
  });
  draw();
`;

async function fullScreenAgent() {
  const box = sandbox();
  box.write(box.seat('pine', 'screen.js'), FULL_SCREEN);
  box.declare('pine', 'argv "node" "screen.js"', task('exec', 'side'));
  await box.upOnce();
  await box.ok(['peek', 'pine', '--wait', 'foot']);
  return box;
}

const attach = (box, flags = '', size = undefined) =>
  openTerminal(
    box,
    `stty -g > before; tenure attach pine ${flags}; status=$?; stty -g > after; echo "exit $status"; exec sleep 600`,
    size,
  );

test('attach repaints a full-screen program, follows resizes, and restores the terminal on Ctrl-\\', async () => {
  const box = await fullScreenAgent();
  await box.ok(['send', 'pine', 'é']);
  const terminal = attach(box, '', { cols: 80, rows: 24 });
  await terminal.shows('typed "é"');
  await until(() => terminal.screen.modes.mouseTrackingMode !== 'none');
  expect([terminal.lines()[0], terminal.lines()[23]]).toEqual(['size 80x24', 'foot']);
  expect(terminal.screen.buffer.active.type).toBe('alternate');
  expect(terminal.screen.buffer.active.getLine(0).getCell(0).getFgColor()).toBe(1);

  terminal.resize(120, 40);
  await terminal.shows('size 120x40');
  terminal.type('x\x03');
  await terminal.shows('typed "éx\\u0003"');

  terminal.type('\x1c');
  await terminal.shows('exit 0');
  expect(terminal.screen.buffer.active.type).toBe('normal');
  expect(terminal.screen.modes).toMatchObject({
    bracketedPasteMode: false,
    applicationCursorKeysMode: false,
    mouseTrackingMode: 'none',
  });
  expect(terminal.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw.lastIndexOf('\x1b[?25l'));
  expect(box.read('after')).toBe(box.read('before'));
  expect((await box.ok(['peek', 'pine'])).text).toContain('typed "éx\\u0003"\n');
});

test('several viewers share a task; a read-only one neither types nor resizes', async () => {
  const box = await fullScreenAgent();
  const large = attach(box, '', { cols: 110, rows: 35 });
  await large.shows('size 110x35');
  const watcher = attach(box, '--read-only', { cols: 60, rows: 20 });
  await watcher.shows('foot');
  const small = attach(box, '', { cols: 90, rows: 30 });
  await large.shows('size 90x30');
  await small.shows('size 90x30');

  watcher.type('ignored\x1c');
  await watcher.shows('exit 0');
  // One answer must come to a query, however many terminals see the output.
  small.type('?');
  await large.shows('[9;9R');
  small.type('.');
  await large.shows('typed "\\u001b[9;9R."');
  small.type('\x1c');
  await large.shows('size 110x35');
  large.type('Q');
  await large.shows('dev3.pine exited with 3');
});

test('a stalled viewer does not hold the task back, and catches up when it reads again', async () => {
  const flood =
    'echo $$ >> main.pids; echo ready; read go; head -c 6000000 /dev/zero | tr "\\0" x; echo; echo finished; exec sleep 600';
  const { box } = await runningAgent('pty', task('pty', 'main', flood));
  const viewer = openTerminal(box, 'exec tenure attach pine');
  await viewer.shows('ready');
  signal(viewer.pid, 'SIGSTOP');
  await box.ok(['send', 'pine', '--key', 'enter']);
  await box.ok(['peek', 'pine', '--wait', 'finished']);
  signal(viewer.pid, 'SIGCONT');
  await viewer.shows('finished');
  expect(viewer.raw.length).toBeLessThan(3_000_000);
});

test('send follows the modes that the program has set, and a paste cannot end itself', async () => {
  const box = await fullScreenAgent();
  await box.ok(['send', 'pine', '--paste', '--key', 'up', '--key', 'Ctrl-C', '--', '-a\n\x1b[201~']);
  const { text, columns, rows } = await box.ok(['peek', 'dev3.pine.agent', '--wait', 'u0003']);
  expect(text.split('\n')[2]).toBe(`    typed ${JSON.stringify('\x1b[200~-a\r␛[201~\x1b[201~\x1bOA\x03')}`);
  expect([columns, rows]).toEqual([80, 24]);
});

test('what cannot be shown or typed into gets a clear error', async () => {
  const box = await fullScreenAgent();
  expect(await box.json(['peek', 'pine', '--wait', 'never', '--timeout', '50ms'])).toMatchObject({
    ...failure('timeout'),
    text: expect.stringContaining('foot'),
  });
  for (const args of [
    ['peek', 'pine.side'],
    ['send', 'pine'],
    ['send', 'pine', '--key', 'hyper'],
    ['attach', 'pine'],
  ])
    expect(await box.json(args)).toMatchObject(failure('usage', 2));
  expect(await box.json(['peek', 'oak'])).toMatchObject(failure('not-found'));
  box.declare('oak', task('pty', 'one', 'echo hello; sleep 600'), task('pty', 'two'));
  expect(await box.json(['peek', 'oak'])).toMatchObject(failure('ambiguous'));
  expect(await box.json(['send', 'oak.one', 'x'])).toMatchObject(failure('not-running'));

  const waiting = box.run(['peek', 'oak.one', '--wait', 'hello']);
  await box.upOnce();
  expect(await waiting).toMatchObject({ code: 0, stdout: 'hello\n' });
});

test('a task that reads nothing neither spins nor bloats its keeper', async () => {
  const { box } = await runningAgent(
    'pty',
    task(
      'pty',
      'main',
      'stty raw -echo; echo $$ >> main.pids; until [ -e go ]; do sleep 0.05; done; head -c 900000 > got; exec sleep 600',
    ),
  );
  const send = () => box.json(['send', 'pine', '--stdin'], { input: 'x'.repeat(900_000) });
  expect(await send()).toMatchObject({ exit: 0, bytes: 900_000 });
  expect(await send()).toMatchObject({ ...failure('io'), message: expect.stringContaining('1 MiB') });

  // A spinning process is always runnable; this one must be seen asleep, time after time.
  const [keeper] = box.keepers();
  let asleep = 0;
  await until(() => (asleep = statOf(keeper).state === 'S' ? asleep + 1 : 0) === 10);
  box.write(box.seat('pine', 'go'), '');
  await until(() => fs.statSync(box.seat('pine', 'got'), { throwIfNoEntry: false })?.size === 900_000);
});
