import { expect, test } from 'vitest';
import { declareWorker, withRepository } from '../../support/workers.js';
import { openTop } from './support.js';

test('top shows the size of a change, scrolls its diff, shows a refused merge whole, and merges', async () => {
  const box = await withRepository();
  declareWorker(
    box,
    'fix',
    'description "Count further"',
    `check "test -e ${box.path('fine')} || { seq -f 'complaint %g of the check, which is too long for a line at the foot' 8; exit 1; }"`,
  );
  await box.upOnce();
  await box.sh(String.raw`cd fix; seq 100 > numbers; printf '\033]0;title\007\n' > odd`);
  const top = await openTop(box);
  await top.shows(/fix +running .* ~2 files \+81 -0 .*Count further[^]*n new {2}D diff {2}m merge/);

  top.type('D');
  await top.shows(/fix: 2 files \+81 -0[^]*\n\+21 *\n[^]*lines 1-22 of/);
  top.type('G');
  await top.shows('+\\u{1b}]0;title\\u{7}');
  top.type('qm');
  await top.shows('Merge the work of fix into main? [y/N]');
  const merge = async () => {
    top.type('my');
    await top.shows('Commit it and merge; message:');
    top.type('--count on\r');
  };
  top.type('n');
  await merge();
  await top.shows(/fix was not merged[^]*complaint 1 [^]*complaint 8 [^]*q goes back/);
  expect(await box.sh('git -C app log --format=%s')).toBe('first\n');

  box.write('fine', '');
  top.type('q');
  await merge();
  await top.shows(/fix +running .* ~none [^]*merged fix/);
  expect(await box.sh('git -C app log --format=%s')).toBe('--count on\nfirst\n');
});

test("n starts an agent, and a project's file is shown before it can be approved", async () => {
  const box = await withRepository(`echo 'argv "sleep" "600"' > .tenure.kdl`);
  await box.supervise();
  const top = await openTop(box, { command: 'cd app; tenure top', cols: 120 });
  top.type('nfix\r\r');
  await top.shows('Run new for fix at the terminal');
  expect((await box.ok(['ls'])).agents).toEqual([]);
  top.type('y');
  await top.shows(/\| argv "sleep" "600"[^]*\[y\/N\]/);
  top.type('y\r');
  await top.shows(/> fix [^]*started fix/);

  top.type('nnext\r--count $(further)\r');
  await top.shows(/next .* --count \$\(further\)[^]*started next/);
});
