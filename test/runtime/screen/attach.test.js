import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Emulator, keeperScreen, output, seeded } from './support.js';

const size = fc.record({ columns: fc.integer({ min: 4, max: 14 }), rows: fc.integer({ min: 2, max: 6 }) });
const all = (terminal) => ({
  ...terminal.picture,
  modes: terminal.modes,
  title: terminal.core._inputHandler._windowTitle,
});
const shown = (bytes) => JSON.stringify(bytes.toString());

/** A reset leaves a terminal's title and its user's preferences as they were, and a later viewer cannot know them. */
const comparable = (terminal, bytes) => ({ ...all(terminal), ...(bytes.includes('\x1bc') && { title: '' }) });

test('a viewer that attaches at any byte ends with the same screen, cursor and modes as one that was always there', async () => {
  await fc.assert(
    fc.asyncProperty(size, output, fc.nat(), async (size, bytes, cut) => {
      const rig = keeperScreen(size);
      const early = rig.attach();
      const at = cut % (bytes.length + 1);
      const story = `${shown(bytes.subarray(0, at))} then ${shown(bytes.subarray(at))}`;
      await rig.write(bytes.subarray(0, at));
      const late = rig.attach();
      expect(comparable(late, bytes), story).toEqual(comparable(early, bytes));
      expect(late.wraps, story).toEqual(early.wraps);
      const lines = await rig.write(bytes.subarray(at));
      expect(comparable(late, bytes), story).toEqual(comparable(early, bytes));
      expect([lines, rig.faults], story).toEqual([early.lines(), []]);
    }),
    seeded(1000),
  );
});

test('a detach at any byte leaves the terminal with the modes that it had', async () => {
  await fc.assert(
    fc.asyncProperty(size, output, fc.nat(), async (size, bytes, cut) => {
      const terminal = new Emulator(size);
      terminal.write('\x1b[>3u');
      const before = terminal.modes;
      const rig = keeperScreen(size);
      rig.attach(terminal);
      await rig.write(bytes.subarray(0, cut % (bytes.length + 1)));
      terminal.detach();
      expect(terminal.modes, shown(bytes)).toEqual(before);
    }),
    seeded(1000),
  );
});

test('a viewer of another size sees the same rows, cut to fit', async () => {
  await fc.assert(
    fc.asyncProperty(size, output, async (size, bytes) => {
      const rig = keeperScreen(size);
      const larger = rig.attach(new Emulator({ columns: size.columns + 5, rows: size.rows + 2 }));
      const lower = rig.attach(new Emulator({ columns: size.columns, rows: 1 }));
      const lines = await rig.write(bytes);
      for (const { viewer } of [larger, lower]) viewer.finish();
      expect(larger.lines(), shown(bytes)).toEqual([...lines, '', '']);
      expect(lower.lines(), shown(bytes)).toEqual([lines[rig.screen.state.grid.buffer.y]]);
    }),
    seeded(300),
  );
});

const SIZE = { columns: 10, rows: 3 };

test.each([
  ['an emoji takes two columns', '✅ old\x1b[4Gnew', ['✅ new', '', ''], [6, 0]],
  [
    'so do a sign with a selector, and a family',
    '⚠\ufe0f👨‍👩‍👧 old\x1b[6Gnew',
    ['⚠\ufe0f👨‍👩‍👧 new', '', ''],
    [8, 0],
  ],
  ['a full-width last row', '\x1b[3H0123456789ab', ['', '0123456789', 'ab'], [2, 2]],
  ['origin mode', '\x1b[2;3r\x1b[?6hab\x1b[Cc\x1b[Bd', ['', 'ab c', '    d'], [5, 2]],
  ['a soft reset', '\x1b[?25l\x1b[4hab\x1b[!p\rc', ['cb', '', ''], [1, 0]],
  ['the saved cursor', 'ab\x1b7\x1b[3;1Hx\x1b8cd', ['abcd', '', 'x'], [4, 0]],
  ['line drawing', '\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx', ['┌─┐q│x', '', ''], [6, 0]],
  ['tab stops', '\x1b[3g\x1b[4G\x1bH\ra\tb', ['a  b', '', ''], [4, 0]],
  ['the screen behind the alternate one', 'ab\x1b[?1049h\x1b[2;2Hx\x1b[?1049lc', ['abc', '', ''], [3, 0]],
  ['a repeated character', 'é\x1b[3b', ['éééé', '', ''], [4, 0]],
])('%s, wherever the viewer attaches', async (_, text, lines, cursor) => {
  const bytes = Buffer.from(text);
  for (let at = 0; at <= bytes.length; at += 1) {
    const rig = keeperScreen(SIZE);
    await rig.write(bytes.subarray(0, at));
    const viewer = rig.attach();
    expect(await rig.write(bytes.subarray(at))).toEqual(lines);
    expect([viewer.lines(), viewer.picture.cursor, viewer.modes.isCursorHidden]).toEqual([
      lines,
      cursor,
      false,
    ]);
  }
});

test("a late viewer gets the cursor's shape, the title, links and the keyboard protocols", async () => {
  const rig = keeperScreen(SIZE);
  await rig.write('\x1b[5 q\x1b]2;pine\x07\x1b]8;;https://a.test\x07a\x1b]8;;\x07b\x1b[>1u\x1b[>4;2m');
  const { title, modes, shown } = all(rig.attach());
  expect(title).toBe('pine');
  expect(modes).toMatchObject({ cursorStyle: 'bar', modifyOtherKeys: 2, keyStacks: { normal: [1] } });
  expect(shown[0]).toMatch(/^a\S+ https:\/\/a.test\|b\|/);
});

test("scrollback reaches a viewer once, is bounded, and never wipes the viewer's own", async () => {
  const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index}`);
  const rig = keeperScreen(SIZE);
  await rig.write(`\x1b[31m${numbers(1, 2100).join('\r\n')}`);
  const viewer = rig.attach(new Emulator(SIZE, 5000));
  expect(viewer.lines()).toEqual(numbers(98, 2100));
  expect(viewer.xterm.buffer.active.getLine(0).getCell(0).getFgColor()).toBe(1);
  await rig.write('\r\n2101\r\n2102\x1b[!p');
  await rig.write('\x1b[3J');
  expect(viewer.lines()).toEqual(numbers(98, 2102));
  expect(rig.attach(new Emulator(SIZE, 5000)).lines()).toEqual(numbers(2100, 2102));
});

test('the lines that a smaller screen pushes out go into the scrollback', async () => {
  const { screen, write } = keeperScreen({ columns: 10, rows: 4 });
  await write('one\r\n0123456789\r\nthree\r\n$');
  screen.resize({ columns: 5, rows: 2 });
  expect([...screen.state.grid.scrollback.plainLines(9), ...screen.lines()]).toEqual([
    'one',
    '01234',
    '56789',
    'three',
    '$',
  ]);
});

test('an alternate screen that is entered after a shrink scrolls at its new height', async () => {
  const { screen, write } = keeperScreen({ columns: 10, rows: 6 });
  screen.resize({ columns: 10, rows: 2 });
  expect(await write('\x1b[?1049h1\r\n2\r\n3')).toEqual(['2', '3']);
});

test("the cursor's line, and the cursor that an editor saved, come through resizes whole", async () => {
  const { screen, write } = keeperScreen({ columns: 20, rows: 8 });
  await write('0123456789abcdef\r\nAllow this? [y/N] ');
  for (const columns of [7, 20]) screen.resize({ columns, rows: 8 });
  expect((await write('y\r\n$ \x1b[?1049h')).filter(Boolean)).toEqual([]);
  screen.resize({ columns: 10, rows: 8 });
  expect((await write('\x1b[?1049lls')).filter(Boolean)).toEqual([
    '0123456789',
    'abcdef',
    'Allow this',
    '? [y/N] y',
    '$ ls',
  ]);
});

test.each([
  ['\x1b[?u\x1b[>5u\x1b[?u', '\x1b[?0u\x1b[?5u'],
  ['\x1b[>q', '\x1bP>|tenure(source)\x1b\\'],
  ['\x1b[=c', '\x1bP!|00000000\x1b\\'],
  ['\x1b[>4;2m\x1b[?4m', '\x1b[>4;2m'],
  ['\x1b[?2026$p\x1b[?25$p\x1b[?2048$p', '\x1b[?2026;2$y\x1b[?25;1$y\x1b[?2048;0$y'],
  ['\x1b[18t', '\x1b[8;3;10t'],
  ['0123456789\x1b[6n\x1b[2;3r\x1b[?6h\x1b[6n', '\x1b[1;10R\x1b[1;1R'],
  ['\x1b]4;1;?;196;?\x07', '\x1b]4;1;rgb:cdcd/0000/0000\x1b\\\x1b]4;196;rgb:ffff/0000/0000\x1b\\'],
  ['\x1b]11;#ffffff\x07\x1b]11;?\x07\x1b[?996n', '\x1b]11;rgb:ffff/ffff/ffff\x1b\\\x1b[?997;2n'],
  ['\x1b[1;31m\x1bP$qm\x1b\\\x1bP+q524742\x1b\\', '\x1bP1$r0;1;31m\x1b\\\x1bP0+r\x1b\\'],
  ['\x1b]2;rm -r\x07\x1b[21t\x1b]52;c;?\x07', ''],
])('the keeper alone answers %j', async (query, answer) => {
  const rig = keeperScreen(SIZE);
  let fromViewer = '';
  rig.attach().xterm.onData((reply) => (fromViewer += reply));
  await rig.write(query);
  expect([rig.answers, fromViewer]).toEqual([answer, '']);
});
