import v8 from 'node:v8';
import vm from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';
import { Emulator, keeperScreen, outputPiece, seeded } from './support.js';

v8.setFlagsFromString('--expose-gc');
const collectGarbage = vm.runInNewContext('gc');

const MIB = 1024 * 1024;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const link = (target, text) => `\x1b]8;;https://a.test/${target}\x07${text}\x1b]8;;\x07`;
const HEAVIEST_CELL = `\x1b[4:3;58;5;9;38;2;1;2;3m😀${'\u{e0101}'.repeat(11)}\x1b[24ma${'\u0301'.repeat(11)}`;

const HOSTILE = {
  'marks, repeated': () => `a${'\u0301'.repeat(100_000)}\x1b[1920b`,
  'full cells, repeated again and again': () => `a${'\u0301'.repeat(11)}${'\x1b[9999b'.repeat(600)}`,
  'an endless chain of joined emoji': () => `${'👩\u200d'.repeat(100_000)}👩\x1b[1920b`,
  'the heaviest cells on both screens': () =>
    `${HEAVIEST_CELL.repeat(20_000)}\x1b[?1049h${HEAVIEST_CELL.repeat(2000)}`,
  'one link, redrawn': () => `\r${link(1, 'status')}`.repeat(100_000),
  'ever new links': () => times(50_000, (n) => `\r${link(n, 'status')}`),
  'a long link in every cell': () => times(3000, (n) => link(`${n}${'漢'.repeat(2000)}`, 'x')),
  'long titles, pushed': () => times(50, (n) => `\x1b]0;${n}${'t'.repeat(500_000)}\x07\x1b[22t`),
  'colours inside long strings': () =>
    times(40, (n) => `\x1b]4;${n};rgb:1111/2222/3333;${'x'.repeat(500_000)}\x07`),
  'keyboard flags, pushed': () => '\x1b[>1u'.repeat(200_000),
  'ever new modes': () => times(60_000, (n) => `\x1b[?${n + 3000}h`),
  'a string without an end': () => `\x1b]52;c;${'A'.repeat(20 * MIB)}`,
  'an image without an end': () => `\x1bPq${'#'.repeat(20 * MIB)}`,
  'parameters without an end': () => `\x1b[${'1;'.repeat(4 * MIB)}`,
  'long coloured lines': () => times(3000, () => `${times(80, (n) => `\x1b[38;2;${n};0;0m─`)}\r\n`),
};

test.each(Object.entries(HOSTILE))('a terminal stays within its stated memory after %s', async (_, make) => {
  const bytes = Buffer.from(make());
  const used = () => (collectGarbage(), process.memoryUsage().heapUsed);
  const before = used();
  const rig = keeperScreen({ columns: 80, rows: 24 });
  await rig.write(bytes);
  // docs/reference/terminals.md: 4 MiB, and 1 KiB for each cell.
  expect(used() - before).toBeLessThan(4 * MIB + 80 * 24 * 1024);
  expect((await rig.write('\x18\x1bcstill here'))[0]).toBe('still here');
  expect(rig.faults).toEqual([]);
});

test('a repeat of anything but a plain letter gives at most one row more', async () => {
  const rig = keeperScreen({ columns: 10, rows: 5 });
  expect((await rig.write('e\u0301\x1b[9999b')).filter(Boolean)).toHaveLength(2);
  expect((await rig.write('\x1bca\x1b[29b')).filter(Boolean)).toHaveLength(3);
});

test('a link that is on the screen outlasts any number that are not', async () => {
  const rig = keeperScreen({ columns: 20, rows: 2 });
  await rig.write(`${link('kept', 'a')}\r\n${times(20_000, (n) => `\r${link(n, 'b')}`)}`);
  expect(rig.attach().picture.shown.join()).toMatch(/a\.test\/kept.*a\.test\/19999/);
});

test('output that is slow to draw lets other work go first', async () => {
  const rig = keeperScreen({ columns: 1000, rows: 1000 });
  rig.screen.write(Buffer.from('\x1b#8'.repeat(30)));
  let turns = 0;
  for (; !rig.screen.isCurrent; turns += 1) await new Promise(setImmediate);
  expect(turns).toBeGreaterThan(3);
});

test('random output and resizes break no screen', async () => {
  const size = fc.record({ columns: fc.integer({ min: 2, max: 30 }), rows: fc.integer({ min: 1, max: 8 }) });
  const steps = fc.array(fc.oneof({ weight: 8, arbitrary: outputPiece }, size), {
    maxLength: 80,
    size: 'max',
  });
  await fc.assert(
    fc.asyncProperty(steps, async (steps) => {
      const rig = keeperScreen({ columns: 10, rows: 4 });
      const { grid } = rig.screen.state;
      for (const step of steps) await (typeof step === 'string' ? rig.write(step) : rig.screen.resize(step));
      const viewer = rig.attach(new Emulator(grid.size));
      expect([rig.faults, viewer.lines()], JSON.stringify(steps)).toEqual([[], rig.screen.lines()]);
    }),
    seeded(500),
  );
});

test('a keeper with capped memory and processor time outlasts fuzzed output, and serves its other terminals', async () => {
  const box = sandbox();
  const pieces = fc.oneof({ weight: 20, arbitrary: outputPiece }, fc.uint8Array());
  const bursts = fc.sample(
    fc.tuple(fc.array(pieces, { maxLength: 4 }), fc.constantFrom(1, 1, 1, 1, 10, 300)),
    seeded(4000),
  );
  const fuzz = bursts.flatMap(([burst, count]) =>
    Array(count).fill(Buffer.concat(burst.map((piece) => Buffer.from(piece)))),
  );
  box.write(box.seat('pine', 'fuzz'), Buffer.concat([...fuzz, Buffer.from(HOSTILE['marks, repeated']())]));
  box.declare(
    'pine',
    task(
      'pty',
      'noisy',
      String.raw`echo ready; read go; stty raw -echo; cat fuzz; printf '\030\033cfinished'; exec sleep 600`,
    ),
    task('pty', 'quiet', 'exec cat'),
  );
  await box.upOnce();
  const [keeper] = box.keepers();
  await box.sh(`prlimit --pid ${keeper} --cpu=120 --data=${512 * MIB}`);
  const viewer = openTerminal(box, 'tenure attach pine.noisy', { cols: 80, rows: 24 });
  await viewer.shows('ready');
  viewer.type('\r');
  await box.ok(['send', 'pine.quiet', 'hello']);
  await box.ok(['peek', 'pine.quiet', '--wait', 'hello']);
  await box.ok(['peek', 'pine.noisy', '--wait', 'finished', '--timeout', '150s']);
  await viewer.shows('finished');
  expect([box.keepers(), box.read(box.hostPath('keepers.log'))]).toEqual([[keeper], '']);
  expect(/VmHWM:\s+(\d+)/.exec(box.read(`/proc/${keeper}/status`))[1] * 1024).toBeLessThan(200 * MIB);
});
