import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, processesIn, until } from '../../support/processes.js';
import { sandbox, sha256, snapshot, spec, task } from '../../support/sandbox.js';
import { RETIRED } from '../../support/scenes.js';

test.each([
  ['a plain path', 'catalog'],
  ['a path of 150 characters with spaces and accents', `dépôt d'été ${'très long '.repeat(14)}x`],
])('a publisher takes an agent from publish to unpublish in %s', async (_, catalogName) => {
  const box = sandbox({ catalogName });
  const tasks = [
    task('pty', 'main', 'echo $$ >> main.pids; echo ready; exec sleep 600'),
    task('exec', 'side'),
  ];
  const running = box.write('pine.kdl', spec('pine', ...tasks));
  const retired = box.write('pine-retired.kdl', spec('pine', RETIRED, ...tasks));

  const published = await box.ok(['agent', 'publish', '--spec', running, '--expect-absent']);
  box.write(box.seat('pine', 'status'), 'busy\n');
  box.write(box.seat('pine', 'resources/notes.md'), 'kept\n', 0o600);
  const supervisor = await box.supervise();
  const pids = [await box.pid('pine'), await box.pid('pine', 'side')];
  await box.ok(['peek', 'pine', '--wait', 'ready']);
  const seat = snapshot(box.seat('pine'), (path) => path === 'agent.kdl');

  await box.ok(['agent', 'publish', '--spec', retired, '--expect-sha256', published.afterSha256]);
  const digest = sha256(box.read(retired));
  expect(await box.ok(['agent', 'retire', 'dev3.pine', '--wait'])).toMatchObject({
    status: 'retirement-complete',
    sha256: digest,
    changed: false,
  });
  const flags = ['--expect-sha256', digest, '--require-retirement-complete'];
  expect(await box.ok(['agent', 'unpublish', 'dev3.pine', ...flags])).toMatchObject({ status: 'removed' });

  expect(pids.filter(isAlive)).toEqual([]);
  expect(snapshot(box.seat('pine'))).toEqual(seat);
  expect(await supervisor.stop()).toMatchObject({ code: 0 });
  await until(() => processesIn(box.root).length === 0, 'the idle keepers to exit');
  expect(fs.statSync(box.path(box.catalog, '.tenure')).mode & 0o777).toBe(0o700);
});

test('runtime state and logs stay out of git, and a clone can retire but not unpublish', async () => {
  const box = sandbox();
  box.declare('pine', 'exec "main" { command "exec sleep 600" }');
  const git = 'git -c user.name=t -c user.email=t@example.invalid';
  await box.sh(`cd catalog; git init -q; git add -A; ${git} commit -qm one`);
  await box.upOnce();
  expect(await box.sh('git -C catalog status --porcelain')).toBe('');

  await box.sh('git clone -q catalog clone');
  const inClone = (...args) => box.json([...args, '--catalog', box.path('clone')]);
  const { sha256: digest, status } = await inClone('agent', 'retire', 'pine');
  expect(status).toBe('retired');
  expect(await inClone('agent', 'unpublish', 'dev3.pine', '--expect-sha256', digest)).toMatchObject({
    code: 'runtime-unknown',
    exit: 1,
  });
  expect(await inClone('tasks')).toMatchObject({ complete: false, exit: 1 });
});
