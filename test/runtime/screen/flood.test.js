import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Viewers } from '../../../src/runtime/pty/viewers.js';
import { Flood } from '../../../src/runtime/screen/flood.js';
import { repaint } from '../../../src/runtime/screen/repaint.js';
import { Emulator, keeperScreen, output, outputPiece, seeded } from './support.js';

const size = fc.record({ columns: fc.integer({ min: 4, max: 14 }), rows: fc.integer({ min: 2, max: 6 }) });
const STYLES = ['', '0', '1', '22', '31', '39', '44', '4:3', '58;5;3', '38;2;1;2;3'].map((s) => `\x1b[${s}m`);
const WITHIN_LINE = ['K', '1K', 'G', '99G', '3C', '99D', '2X'].map((s) => `\x1b[${s}`);
const plain = fc
  .array(fc.constantFrom('word', '漢', 'e\u0301', '\t', '\r', '\n', ...WITHIN_LINE, ...STYLES))
  .map((pieces) => pieces.join(''));

/** Styles that are set early must outlast the lines that set them. */
const flood = fc
  .tuple(plain, plain, fc.integer({ min: 1900, max: 5000 }), fc.option(outputPiece), fc.nat(5000))
  .map(([first, second, count, odd, oddAt]) => {
    const lines = Array.from({ length: count }, (_, nth) => `${{ 9: first, 500: second }[nth] ?? ''}${nth}`);
    return Buffer.from(lines.map((line, nth) => `${(nth === oddAt && odd) || ''}${line}\r\n`).join(''));
  });

test('a flood that nobody watches leaves the same screen and scrollback as one that is drawn in full', async () => {
  const chunkBytes = fc.integer({ min: 1024, max: 4096 });
  await fc.assert(
    fc.asyncProperty(size, output, flood, output, chunkBytes, async (size, before, bytes, after, step) => {
      const [unwatched, watched] = [keeperScreen(size), keeperScreen(size)];
      watched.attach();
      for (const rig of [unwatched, watched]) {
        await rig.write(before);
        for (let at = 0; at < bytes.length; at += step) rig.screen.write(bytes.subarray(at, at + step));
        await rig.write(after);
      }
      const outcome = ({ screen, answers, faults }) => [repaint(screen.state, 0), answers, faults];
      expect(outcome(unwatched)).toEqual(outcome(watched));
    }),
    seeded(60),
  );
});

test('a flood keeps its last lines, and of the others only the styles that still hold', () => {
  const flood = new Flood(2);
  for (const text of ['\x1b[4ma\r\n', '\x1b[0m\x1b[1mb\r\n\x1b[3', '1mc\r\n', 'd\r\n', 'e\r\nf'])
    expect(flood.add(Buffer.from(text))).toBe(true);
  expect(flood.add(Buffer.from('\x1b[6n'))).toBe(false);
  expect(flood.toOutput().toString()).toBe('\x1b[0m\x1b[1m\x1b[31m\r\nd\r\ne\r\nf');
});

test('a question in a flood is answered without anyone looking', async () => {
  const rig = keeperScreen({ columns: 80, rows: 24 });
  rig.screen.write(Buffer.from('line\r\n'.repeat(200)));
  expect(rig.screen.isCurrent).toBe(false);
  rig.screen.write(Buffer.from('\x1b[6n'));
  await expect.poll(() => rig.answers).toBe('\x1b[24;1R');
});

/** Attaches as the keeper does, so that the viewer decides the size. */
function attachThroughViewers({ screen }, size) {
  const terminal = new Emulator(size, 10_000);
  const sizeWanted = (wanted) => wanted.columns !== screen.state.grid.size.columns && screen.resize(wanted);
  const viewers = new Viewers(screen, { sizeWanted, focusChanged() {}, left() {} });
  Object.assign(screen.listener, { changed: viewers.show.bind(viewers), isWatched: () => !viewers.isEmpty });
  const send = ({ data }) => data && terminal.write(Buffer.from(data, 'base64'));
  viewers.add({ send, socket: { on() {}, end() {}, writableLength: 0 } }, size, false);
  return { terminal, viewers };
}

/** Writes the numbers from 0 to 9,999, each on a line, of which only the first hundred are drawn. */
async function floodedScreen() {
  const rig = keeperScreen({ columns: 80, rows: 24 });
  const hundred = (nth) =>
    Array.from({ length: 100 }, (_, line) => `${'\x1b[31m\x1b[0m'.repeat(20)}${nth * 100 + line}\r\n`).join(
      '',
    );
  await rig.write(hundred(0));
  for (let nth = 1; nth < 100; nth += 1) rig.screen.write(Buffer.from(hundred(nth)));
  rig.screen.write(Buffer.from('end'));
  return rig;
}

test.each([
  { columns: 80, rows: 24 },
  { columns: 120, rows: 60 },
])(
  'a viewer of $columns by $rows that attaches during a flood gets its last lines, with no gap',
  async (size) => {
    const { terminal } = attachThroughViewers(await floodedScreen(), size);
    await expect.poll(() => terminal.lines().includes('end')).toBe(true);
    const lines = terminal.lines().slice(0, terminal.lines().indexOf('end'));
    expect(lines.length).toBeGreaterThanOrEqual(2000);
    expect(lines).toEqual(lines.map((_, nth) => String(10_000 - lines.length + nth)));
  },
);

test('a viewer that attaches during a flood gets its end, even if the task ends first', async () => {
  const rig = await floodedScreen();
  const ended = rig.screen.whenCurrent(() => viewers.end({ exitCode: 0, signal: null }));
  const { terminal, viewers } = attachThroughViewers(rig, { columns: 80, rows: 24 });
  await ended;
  expect(terminal.lines().slice(-2)).toEqual(['9999', 'end']);
});
