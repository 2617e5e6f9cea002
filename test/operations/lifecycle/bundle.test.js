import fs from 'node:fs';
import { expect, test } from 'vitest';
import { publish } from '../../../dist/index.js';
import { until } from '../../support/processes.js';
import { sandbox, sha256, snapshot, spec, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { atEveryStep, caught, expireLock, stepsOf } from '../../support/steps.js';

const ARGS = ['agent', 'publish', '--bundle', 'bundle', '--expect-absent'];

function withBundle() {
  const box = sandbox();
  box.write('bundle/agent.kdl', spec('pine', 'exec "main" { argv "bin/run" }'));
  box.write('bundle/bin/run', '#!/bin/sh\necho $$ >> main.pids; exec sleep 600\n', 0o755);
  box.write('bundle/persona.md', 'calm');
  return box;
}

/** The bundle as a seat holds it, closed to others. */
const privateCopy = (box) =>
  Object.fromEntries(
    Object.entries(snapshot(box.path('bundle'))).map(([path, entry]) => [
      path,
      entry.replace(/\d\d /, '00 '),
    ]),
  );

test('a bundle is published with its assets, once', async () => {
  const box = withBundle();
  const { sha256: digest, kind } = await box.ok(['agent', 'digest', '--bundle', 'bundle']);
  expect(await box.json([...ARGS, '--input-sha256', sha256('other')])).toMatchObject(
    failure('input-mismatch'),
  );
  expect(await box.ok([...ARGS, '--input-sha256', digest])).toMatchObject({
    status: 'published',
    inputSha256: digest,
    afterSha256: box.digest('pine'),
  });
  expect([kind, snapshot(box.seat('pine'))]).toEqual(['bundle', privateCopy(box)]);
  expect(await box.ok(ARGS)).toMatchObject({ status: 'unchanged' });
  await box.upOnce();
  await box.pid('pine');

  box.write('bundle/persona.md', 'brisk');
  expect(await box.json(ARGS)).toMatchObject({ status: 'generation-conflict', exit: 3 });
  expect(await box.json([...ARGS.slice(0, -1), '--expect-sha256', box.digest('pine')])).toMatchObject(
    failure('usage', 2),
  );
  expect(box.read(box.seat('pine', 'persona.md'))).toBe('calm');
});

test('the digest is made as documented, from names, contents and the executable bit', async () => {
  const box = withBundle();
  const line = (kind, path) => `${kind} ${sha256(box.read(`bundle/${path}`))} ${path}\0`;
  const expected = sha256(
    `${line('f', 'agent.kdl')}d bin\0${line('x', 'bin/run')}${line('f', 'persona.md')}`,
  );
  expect((await box.ok(['agent', 'digest', '--bundle', 'bundle'])).sha256).toBe(expected);
});

test('status and resources are seeded, and what was there is kept', async () => {
  const box = withBundle();
  for (const path of ['status', 'resources/notes', 'resources/new'])
    box.write(`bundle/${path}`, 'from the bundle');
  for (const path of ['status', 'resources/notes', 'persona.md'])
    box.write(box.seat('pine', path), 'earlier');
  const { previous } = await box.ok(ARGS);
  const contents = ['status', 'resources/notes', 'resources/new', 'persona.md'].map((path) =>
    box.read(box.seat('pine', path)),
  );
  expect(contents).toEqual(['from the bundle', 'earlier', 'from the bundle', 'calm']);
  for (const path of ['status', 'assets/persona.md']) expect(box.read(`${previous}/${path}`)).toBe('earlier');
});

test.each([
  ['a symlink', 'ln -s persona.md bundle/odd', 'rm bundle/odd'],
  ['a FIFO', 'mkfifo bundle/bin/odd', 'rm bundle/bin/odd'],
  ['a spec in another format', 'touch bundle/agent.json', 'rm bundle/agent.json'],
  ['no spec', 'mv bundle/agent.kdl .', 'mv agent.kdl bundle'],
  [
    'a symlink in its way in the seat',
    'mkdir -p catalog/agents/dev3/pine; ln -s "$HOME" catalog/agents/dev3/pine/bin',
    'rm catalog/agents/dev3/pine/bin',
  ],
])('a bundle with %s is refused whole', async (_, spoil, mend) => {
  const box = withBundle();
  await box.sh(spoil);
  const everything = () => snapshot(box.root, (path) => path.endsWith('.tenure'));
  const before = everything();
  expect(await box.json(ARGS)).toMatchObject(failure('invalid-bundle'));
  expect(everything()).toEqual(before);
  await box.sh(mend);
  expect(await box.ok(ARGS)).toMatchObject({ status: 'published' });
});

test('a bundle publish killed at any step leaves nothing runnable, and a retry finishes', async () => {
  const box = withBundle();
  const whole = privateCopy(box);
  await atEveryStep(15, async (nth) => {
    fs.rmSync(box.path('catalog/agents'), { recursive: true, force: true });
    const step = await caught(box.start(ARGS, { trap: { at: stepsOf('pine'), nth, action: 'SIGKILL' } }));
    if (box.read(box.seat('pine', 'agent.kdl'))) expect(snapshot(box.seat('pine'))).toEqual(whole);
    expireLock(box);
    await publish({ catalog: box.catalog, bundle: box.path('bundle'), expectAbsent: true });
    expect(snapshot(box.seat('pine'))).toEqual(whole);
    return step;
  });
});

test('init publishes an agent for this folder, and its next command runs it', async () => {
  const box = sandbox({ catalogName: 'no catalog' });
  fs.rmdirSync(box.catalog);
  const cwd = box.path('my "project" $HOME');
  fs.mkdirSync(cwd);
  const args = ['init', '--', 'sh', '-c', 'printf "%s|" "$@" > out', '-', '$HOME', '--json', 'a\n"b"'];
  const { busId, next } = await box.ok(args, { cwd });
  expect(busId).toBe('dev3.my-project-HOME');
  await box.sh(`${next} --once`);
  expect(await until(() => box.read(`${cwd}/out`))).toBe('$HOME|--json|a\n"b"|');

  expect(await box.ok(args, { cwd })).toMatchObject({ status: 'unchanged' });
  expect(await box.json(['init'], { cwd })).toMatchObject({ status: 'generation-conflict', exit: 3 });
  expect(await box.json(['init', '--name', '../x'])).toMatchObject(failure('usage', 2));
  expect((await box.run(['init', '--name', 'shell'])).stdout).toContain('next: tenure up');
  box.declare('other', task('exec'));
  await box.ok(['validate', '--strict']);
});
