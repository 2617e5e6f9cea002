import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Flood } from '../../src/screen/flood.js';
import { repaint } from '../../src/screen/repaint.js';
import { keeperScreen, output, outputPiece, seeded } from './support.js';

const size = fc.record({ columns: fc.integer({ min: 4, max: 14 }), rows: fc.integer({ min: 2, max: 6 }) });
const STYLES = ['', '0', '1', '22', '31', '39', '44', '4:3', '58;5;3', '38;2;1;2;3'].map((s) => `\x1b[${s}m`);
const plain = fc
  .array(fc.constantFrom('word', '漢', 'e\u0301', '\t', '\r', '\n', '\x1b[K', '\x1b[1K', ...STYLES))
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

test('a viewer that attaches during a flood gets its end', async () => {
  const rig = keeperScreen({ columns: 80, rows: 24 });
  rig.screen.write(Buffer.from(`${'line\r\n'.repeat(200)}end`));
  const viewer = rig.attach();
  await expect.poll(() => viewer.lines().at(-1)).toBe('end');
});
