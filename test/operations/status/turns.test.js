import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openTop, puppet, report } from '../../frontends/top/support.js';
import { until } from '../../support/processes.js';
import { REPOSITORY, sandbox, task } from '../../support/sandbox.js';
import { kill } from '../../support/scenes.js';

const LISTENER = task('pty', 'main', `exec node ${REPOSITORY}test/operations/mail/listener.cjs`);

const textOf = async (box, ...words) => (await box.run(words)).stdout;
const findingsOf = async (box) =>
  (await box.json(['doctor'])).findings.filter(({ agent }) => agent === 'dev3.pine');

test('ls, agent show, doctor and top agree on a turn that is cut short, and on the queue behind it', async () => {
  const box = sandbox();
  box.declare('pine', LISTENER);
  box.write(box.seat('pine', 'busy'), '');
  await box.supervise();
  const pid = await box.pid('pine');
  const top = await openTop(box);
  const { promptId } = await box.ok(['prompt', 'pine', 'first job']);
  await top.shows(/pine +working [^]*last turn open: first job/);
  for (const text of ['second job', 'third job']) await box.ok(['prompt', 'pine', text, '--queue']);
  await top.shows(/working \S+ +2 [^]*2 prompts queued/);

  await kill(pid);
  await box.pid('pine', 'main', 2);
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await top.shows(/1 needs you[^]*pine +interrupted [^]*2 prompts queued; paused: the turn was cut short/);
  const table = await textOf(box, 'ls');
  expect(table).toMatch(
    /ACTIVITY +QUEUE +ASKED +PROBLEMS\n.* interrupted .* idle \S+ +2 +first job +paused\n/,
  );
  expect(Math.max(...table.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(100);
  expect(await textOf(box, 'agent', 'show', 'pine')).toMatch(
    new RegExp(
      `last turn +interrupted, .* ago\n +cause +.*SIGKILL\n +prompt +first job\n +prompt id +${promptId}\n +queue +2 prompts queued; paused`,
    ),
  );
  const findings = await findingsOf(box);
  expect(findings.map(({ code }) => code)).toEqual(['interrupted', 'paused']);

  fs.rmSync(box.seat('pine', 'busy'));
  await box.sh(findings[0].fix);
  await top.shows(/pine +done [^]*last turn done <1m ago: third job/);
  await top.hides('queued');
  expect(await findingsOf(box)).toEqual([]);
});

test('top follows the queue of an agent that has no keeper to tell of it', async () => {
  const box = sandbox();
  box.declare('pine', task('pty'));
  await box.upOnce();
  await box.ok(['down', '--catalog', box.catalog, '--host', 'dev3']);
  const top = await openTop(box);
  for (const count of [1, 2]) {
    await box.ok(['prompt', 'pine', 'later', '--queue']);
    await top.shows(new RegExp(`${count} prompts? queued`));
  }
  await box.ok(['queue', 'rm', 'pine', '--all']);
  await top.hides('queued');
});

test('agent show has the whole dialog, and doctor says that it needs a person', async () => {
  const box = sandbox();
  box.declare('pine', puppet());
  await box.upOnce();
  await box.pid('pine');
  const request = `run ${'long '.repeat(100)}command`;
  fs.appendFileSync(box.seat('pine', 'main.out'), report('blocked', request));
  const { id } = await until(async () => (await box.ok(['agent', 'show', 'pine'])).activity.dialog);
  expect(await textOf(box, 'agent', 'show', 'pine')).toContain(`dialog ${id}\n    ${request}\n`);
  expect(await findingsOf(box)).toMatchObject([{ code: 'blocked', fix: expect.stringContaining('attach') }]);
});

test('a queue that cannot be read is unknown, and a fault', async () => {
  const box = sandbox();
  box.declare('pine', task('pty'));
  await box.upOnce();
  box.write(box.hostPath('prompts/pine/main/1-0a.typed'), 'damaged');
  expect((await box.ok(['ls'])).agents).toMatchObject([
    { queue: null, problems: [{ code: 'unreadable-prompts' }] },
  ]);
  expect(await findingsOf(box)).toMatchObject([{ code: 'unreadable-prompts', severity: 'fault' }]);
});

test('a draft that holds up the queue needs a person in ls and in doctor', async () => {
  const box = sandbox();
  box.declare('pine', LISTENER);
  await box.upOnce();
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await box.ok(['send', 'pine', 'half a thought']);
  expect(await findingsOf(box)).toEqual([]);
  await box.ok(['prompt', 'pine', 'next', '--queue']);
  await box.ok(['wait', 'pine', '--until', 'blocked', '--timeout', '60s']);
  expect(await textOf(box, 'ls')).toMatch(/blocked \S+ +next +someone's unsent text/);
  expect(await findingsOf(box)).toMatchObject([
    { code: 'blocked', message: expect.stringContaining('draft') },
  ]);
});
