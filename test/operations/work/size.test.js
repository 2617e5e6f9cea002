import fs from 'node:fs';
import { expect, test } from 'vitest';
import { orderFor } from '../../../src/operations/work/size/refresh.js';
import { updateMeasure } from '../../../src/operations/work/size/store.js';
import { commandOf, processesIn, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';
import { declareWorker, withRepository } from '../../support/workers.js';

const rowOf = async (box) => (await box.ok(['ls'])).agents[0];
const measurers = (box) => processesIn(box.root).filter((pid) => commandOf(pid).includes('measurer.cjs'));

/** On a loaded machine, a listing may not wait long enough. */
const untilFiles = (box, count) =>
  until(async () => {
    const row = await rowOf(box);
    return row.change.size?.files === count && row;
  }, `${count} changed files`);

/** From now on, git waits for the file `go` before it compares. */
async function holdGit(box) {
  await until(() => measurers(box).length === 0, 'earlier measures to end');
  const git = (await box.sh('command -v git')).trim();
  const wait = `touch ${box.path('held')}; until [ -e ${box.path('go')} ]; do sleep 0.05; done`;
  box.write('bin/git', `#!/bin/sh\ncase "$*" in *--numstat*) ${wait};; esac\nexec ${git} "$@"\n`, 0o755);
}

test('ls and agent show give the branch and the size, and say when it is old or unknown', async () => {
  const box = await withRepository();
  declareWorker(
    box,
    'fix',
    'description "Count further"',
    'port "PORT"',
    'check "npm test"',
    'teardown "true"',
  );
  expect(await rowOf(box)).toMatchObject({ workspace: box.path('fix'), branch: null, change: null });
  await box.upOnce();
  await box.sh('cd fix; seq 2 22 > numbers; echo new > new');
  expect(await untilFiles(box, 2)).toMatchObject({
    ...{ workspace: box.path('fix'), branch: 'fix', base: 'main', asked: 'Count further' },
    change: { size: { added: 3, removed: 1 }, problem: null },
  });
  expect((await box.run(['agent', 'show', 'fix'])).stdout).toMatch(
    /branch +fix\n +base +main\n +change +~?2 files \+3 -1.*\n +port +PORT=\d+\n +check +npm test\n +teardown +true\n/,
  );

  await holdGit(box);
  await box.sh('rm fix/new');
  expect((await box.run(['ls'])).stdout).toMatch(
    /^AGENT +STATE +BRANCH +CHANGE +ASKED\ndev3.fix +running \S+ +fix +~2 files \+3 -1 +Count further\n$/,
  );
  box.write('go', '');
  await untilFiles(box, 1);

  fs.rmSync(box.path('app/.git/worktrees/fix/index'));
  expect((await untilFiles(box, undefined)).change.problem).toContain('index');
  expect((await box.run(['ls'])).stdout).toMatch(/ fix +\? +Count/);
});

test('a measure that outlasts the worktree brings nothing back', async () => {
  const box = await withRepository();
  declareWorker(box, 'fix');
  await box.upOnce();
  await holdGit(box);
  expect((await rowOf(box)).change).toEqual({
    size: null,
    measuredAt: null,
    isCurrent: false,
    problem: null,
  });
  await until(
    () => box.read('held') === '' && box.read(box.hostPath('worktrees/fix/size.json')),
    'a slow measure',
  );
  for (const folder of [box.hostPath('worktrees/fix'), box.path('fix')])
    fs.rmSync(folder, { recursive: true });
  box.write('go', '');
  await until(() => measurers(box).length === 0, 'the measure to end');
  expect([box.hostPath('worktrees/fix'), box.path('fix')].filter(fs.existsSync)).toEqual([]);
  expect(fs.readdirSync(box.hostPath('changes'))).toEqual([]);
});

test('a plain workspace that is a linked worktree is compared with the main checkout', async () => {
  const box = await withRepository();
  await box.sh(
    'git -C app worktree add -qb old ../old; cd old; echo a > a; git add a; git commit -qm a; echo b > b',
  );
  box.declare('old', `workspace "${box.path('old')}"`, task('exec'));
  expect(await untilFiles(box, 2)).toMatchObject({ branch: 'old', base: 'main' });
  expect((await box.ok(['diff', 'old'])).files.map(({ path }) => path)).toEqual(['a', 'b']);
});

test('a listing waits for a few quick measures, and for no slow one; among many, the active come first', () => {
  const site = { catalog: sandbox().catalog, host: 'dev3' };
  const now = Date.now();
  const subject = (name, ageMs, activeAtMs, pause = null) => {
    const one = { site, busId: `dev3.${name}`, record: { path: name }, isRecorded: false, activeAtMs };
    updateMeasure(one, (known) => ({ ...known, atMs: now - ageMs, pause }));
    return one;
  };
  const few = [
    subject('quick', 1, 0),
    subject('slow', 9000, now, [now - 8000, now - 1]),
    subject('pausing', 9000, now, [now - 8000, now + 1]),
  ];
  expect(orderFor(few, now)).toEqual({ awaited: [few[0]], later: [few[1]] });

  const [old, active] = [subject('old', 3_600_000, 0), subject('active', 10_000, now)];
  const quiet = Array.from({ length: 9 }, (_, index) => subject(`quiet${index}`, 10_000, 0));
  expect(orderFor([old, ...quiet, subject('recent', 10, now), active], now)).toEqual({
    awaited: [],
    later: [active, old],
  });
});

test('on a narrow terminal, ls cuts what was asked, and gives a problem a line of its own', async () => {
  const box = await withRepository();
  declareWorker(
    box,
    'upgrade-react',
    `description "${'Upgrade React and mend what breaks. '.repeat(4)}"`,
    'setup "echo no lock file; exit 1"',
  );
  await box.supervise();
  await until(async () => (await rowOf(box)).state === 'held', 'the setup to fail');
  const terminal = openTerminal(box, 'tenure ls; echo end; sleep 600', { cols: 60 });
  await terminal.shows('\nend');
  expect(terminal.lines().slice(0, 4).join('\n')).toMatch(
    /^AGENT +STATE +CHANGE +ASKED\nupgrade-react +held +\S+ +Upgrade React .*…\n {2}└ setup-failed: .*\nend$/,
  );
});
