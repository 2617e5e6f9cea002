import { expect, test } from 'vitest';
import { commandOf, processesIn, signal, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import { kill, runningAgent } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';
import { attach, detach, recorder } from './support.js';

const allLines = ({ screen: { buffer } }) =>
  Array.from({ length: buffer.normal.length }, (_, row) =>
    buffer.normal.getLine(row).translateToString(true),
  );

test('an attach and a detach at the same size give the program no key and no signal', async () => {
  const box = await recorder();
  const terminal = attach(box);
  await terminal.shows('ready');
  await detach(terminal);
  await box.ok(['send', 'pine', '.']);
  expect(await box.gets('.')).toBe('.');
});

test.each([
  ["kitty's protocol", ['\x1b[92;5u']],
  ['the same with Num Lock, an event type and a shifted key', ['\x1b[92:124;133:1u']],
  ['another layout', ['\x1b[1105::92;5u']],
  ['modifyOtherKeys', ['\x1b[27;5;92~']],
])('a late viewer gets the keyboard protocols, and detaches in %s', async (_, [key]) => {
  const box = await recorder('\x1b[>1u\x1b[>4;2m');
  const terminal = attach(box);
  await until(() => terminal.raw.includes('\x1b[>1u\x1b[>4;2m'));
  // Shift+Enter, the release of the detach key, and the same key with Alt.
  const others = '\x1b[13;2u\x1b[92;5:3u\x1b[92;7u';
  await detach(terminal, others + key);
  expect(await box.gets('7u')).toBe(others);
  expect(terminal.raw.split('\x1b[>1u')[1]).toMatch(/\x1b\[<u.*\x1b\[>4m/s);
});

test("the program gets the viewer's colours, also after it has left and after a restart", async () => {
  const box = await recorder('\x1b[?2031h');
  const terminal = attach(box);
  let background = 'rgb:ffff/ffff/ffff';
  terminal.screen.parser.registerOscHandler(11, () => (terminal.type(`\x1b]11;${background}\x07`), true));
  // Answers must keep their order.
  terminal.screen.parser.registerCsiHandler({ final: 'c' }, () => (terminal.type('\x1b[?62c'), true));
  await box.gets('\x1b[?997;2n');
  background = 'rgb:1010/1010/1010';
  terminal.type('\x1b[?997;1n');
  await box.gets('\x1b[?997;1n');
  await detach(terminal);
  await box.ok(['restart', 'pine']);
  box.say('\x1b]11;?\x07');
  expect(await box.gets('\x1b\\')).toBe(`\x1b[?997;2n\x1b[?997;1n\x1b]11;${background}\x1b\\`);
});

test('the program has the focus while any viewer who can type has it', async () => {
  const box = await recorder('\x1b[?1004h');
  const [first, second, watcher] = [attach(box), attach(box), attach(box, { flags: '--read-only' })];
  for (const terminal of [first, second, watcher]) await terminal.shows('ready');
  first.type('\x1b[O1');
  await box.gets('1');
  second.type('\x1b[I\x1b[O');
  await box.gets('\x1b[O');
  first.type('\x1b[I');
  await box.gets('\x1b[I');
  await detach(first);
  expect(await box.gets('\x1b[O')).toBe('\x1b[I1\x1b[O\x1b[I\x1b[O');
});

test.each(['a detach', 'the death of the keeper', 'SIGTERM'])(
  '%s leaves the terminal as it was found',
  async (ending) => {
    const box = await recorder();
    const terminal = attach(box, { before: String.raw`printf '\033[?2004h\033]2;mine\007earlier work\n'` });
    const core = terminal.screen._core;
    terminal.screen.options.windowOptions = { pushTitle: true, popTitle: true };
    await terminal.shows('ready');
    const modes = [1, 5, 6, 12, 45, 66, 69, 1003, 1004, 1005, 1006, 1015, 1016, 1049, 2026, 2031, 2048];
    box.say(
      `\x1b]2;its\x07\x1b[?${modes.join(';')}h\x1b[?7;25;2004l\x1b[4;20h\x1b[3;9r\x1b[3g\x1b]11;red\x07\x1b[5 qset\x1b[1;41m\x1b)0\x0e\x1b]8;;x\x07\x1b[1;`,
    );
    await terminal.shows('set');
    if (ending === 'a detach') terminal.type('\x1c');
    else if (ending === 'SIGTERM')
      signal(
        processesIn(box.root).find((pid) => commandOf(pid).endsWith('attach pine')),
        ending,
      );
    else await kill(box.keepers()[0]);
    await terminal.shows('exit');

    const fresh = openTerminal(box, String.raw`printf '\033[?2004hfresh'; exec sleep 600`);
    await fresh.shows('fresh');
    expect(terminal.screen.modes).toEqual(fresh.screen.modes);
    for (const mode of modes)
      expect(terminal.raw.lastIndexOf(`?${mode}l`), mode).toBeGreaterThanOrEqual(
        terminal.raw.lastIndexOf(`?${mode}h`),
      );
    expect(terminal.raw).toMatch(/\x1b\]11;red.*\x1b\]111\x1b\\/s);
    expect(core._inputHandler._windowTitle).toBe('mine');
    expect(core._inputHandler._curAttrData).toMatchObject({ fg: 0, bg: 0 });
    expect(core.buffer).toMatchObject({ scrollTop: 0, scrollBottom: 23, tabs: { 8: true } });
    expect(allLines(terminal)).toContain('earlier work');
  },
);

test('an attach and peek --lines show what has scrolled off', async () => {
  const { box } = await runningAgent(
    'pty',
    task('pty', 'main', 'echo $$ >> main.pids; seq 100; exec sleep 600'),
  );
  const numbers = Array.from({ length: 100 }, (_, index) => `${index + 1}`);
  const peek = async (...flags) => (await box.ok(['peek', 'pine', ...flags])).text.split('\n');
  expect(await peek('--wait', '100')).toEqual(numbers.slice(-23));
  expect(await peek('--lines', '50')).toEqual(numbers.slice(-50));
  expect(await peek('--lines', '3')).toEqual(numbers.slice(-3));
  expect(await peek('--lines', '9999', '--wait', '1\n2\n')).toEqual(numbers);
  const terminal = attach(box, { cols: 100, rows: 30 });
  await terminal.shows('100');
  expect(allLines(terminal).filter(Boolean)).toEqual(numbers);
});

test('a restart keeps the last usable size, and --follow stays until the agent is retired', async () => {
  const box = await recorder();
  const terminal = attach(box, { flags: '--follow', cols: 200, rows: 50 });
  await box.gets('<200x50>');
  await box.ok(['restart', 'pine']);
  await terminal.shows('ready at 200x50');
  terminal.type('again');
  await box.gets('again');

  const tiny = attach(box, { cols: 3, rows: 2 });
  await box.gets('<20x5>');
  tiny.type('\x1c');
  await box.gets('<200x50>');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  await terminal.shows('exit 0');
  expect(terminal.lines()).toContain('dev3.pine killed by SIGTERM');
  expect(box.read(box.hostPath('terminals', 'dev3.pine.json'))).toBeUndefined();
});

test('a tiny viewer that was the last one does not leave its size behind', async () => {
  const box = await recorder();
  const tiny = attach(box, { cols: 30, rows: 6 });
  await box.gets('<30x6>');
  signal(
    processesIn(box.root).find((pid) => commandOf(pid).endsWith('attach pine')),
    'SIGKILL',
  );
  await box.gets('<80x24>');
  await tiny.shows('exit 137');
});

test('--follow waits for a first launch, and prints its result as JSON', async () => {
  const box = sandbox();
  box.declare('pine', 'command "echo hello; sleep 600"');
  const terminal = attach(box, { flags: '--follow --json > result' });
  await terminal.shows('waiting for its next launch');
  await box.upOnce();
  await terminal.shows('hello');
  await detach(terminal);
  expect(JSON.parse(box.read('result'))).toMatchObject({ status: 'detached' });
});

test('a viewer of another size sees lines wrap and scroll where the program does', async () => {
  const box = await recorder();
  const watcher = attach(box, { flags: '--read-only', cols: 100, rows: 30 });
  await watcher.shows('ready');
  box.say(`\x1b[24H${'x'.repeat(80)}wrapped`);
  await watcher.shows('wrapped');
  expect(watcher.lines().slice(22, 25)).toEqual(['x'.repeat(80), 'wrapped', '']);
});

test('a viewer that leaves after Ctrl-S does not leave the output frozen', async () => {
  const { box } = await runningAgent(
    'pty',
    task('pty', 'main', 'echo $$ >> main.pids; echo ready; read word; echo "got $word"; exec sleep 600'),
  );
  const terminal = attach(box);
  await terminal.shows('ready');
  await detach(terminal, '\x13it\r\x1c');
  await box.ok(['peek', 'pine', '--wait', 'got it']);
});

test.each(['SIGTSTP', 'SIGSTOP'])(
  'a program that answers Ctrl-Z with %s is woken, since no shell will',
  async (name) => {
    const box = sandbox();
    const program = `process.stdin.setRawMode(true).on('data', () => process.kill(0, '${name}'));
    process.on('SIGCONT', () => console.log('woken')); console.log('ready')`;
    box.write(box.seat('pine', 'main.js'), program);
    box.declare('pine', 'command "node main.js"');
    await box.upOnce();
    const terminal = attach(box);
    await terminal.shows('ready');
    terminal.type('\x1a');
    await terminal.shows('woken');
  },
);
