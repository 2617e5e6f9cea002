import { expect, test } from 'vitest';
import { until } from '../../support/processes.js';
import { KINDS, REPOSITORY, sandbox, task } from '../../support/sandbox.js';

const OPERATOR = {
  TENURE_CLUSTER: '1',
  NOMAD_TOKEN: 'the-secret',
  NOMAD_ADDR: 'http://me:the-secret@nomad.invalid',
  NOMAD_HTTP_AUTH: 'me:the-secret',
  NOMAD_CLIENT_CERT: '/the-secret.pem',
  NOMAD_CLIENT_KEY: '/the-secret-key.pem',
  ORDINARY: 'plain',
};
const dump = (path) => `env > ${path}~; mv ${path}~ ${path}`;
const dumping = (box, kind, name, ...nodes) =>
  task(kind, name, `${dump(box.path(name))}; exec sleep 600`, ...nodes);
const seenIn = (text) => Object.keys(OPERATOR).filter((name) => text.includes(`${name}=${OPERATOR[name]}`));
const seenBy = async (box, name) => seenIn(await until(() => box.read(name)));

test("no task, keeper, clone or notify command gets the operator's access to a cluster", async () => {
  const box = sandbox();
  box.write('bin/git', `#!/bin/sh\n${dump(box.path('clone'))}; exit 1\n`, 0o755);
  box.declare('pine', ...KINDS.map((kind) => dumping(box, kind, kind)));
  box.declare('oak', 'workspace git="origin"', task('exec'));
  await box.supervise(['--catalog', box.catalog, '--notify', dump(box.path('notify'))], { env: OPERATOR });
  for (const name of [...KINDS, 'clone', 'notify'])
    expect(await seenBy(box, name), name).toEqual(['ORDINARY']);
  expect(box.keepers().map((pid) => seenIn(box.read(`/proc/${pid}/environ`)))).toEqual([[], []]);
});

test('a task whose env names the token gets it, and the task beside it does not', async () => {
  const box = sandbox();
  const asks = 'env { NOMAD_TOKEN "$NOMAD_TOKEN" }';
  box.declare('pine', dumping(box, 'exec', 'asks', asks), dumping(box, 'exec', 'beside'));
  await box.ok(['up', '--once', '--catalog', box.catalog], { env: OPERATOR });
  expect(await seenBy(box, 'asks')).toEqual(['NOMAD_TOKEN', 'ORDINARY']);
  expect(await seenBy(box, 'beside')).toEqual(['ORDINARY']);
});

/** Runs a program that uses the library, and gives what it returns. */
async function withLibrary(box, body) {
  const script = `import * as tenure from '${REPOSITORY}dist/index.js';
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const { stdout, stderr } = await box.spawn(process.execPath, [box.write('caller.mjs', script)]).done;
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('restarts at once on a supervised catalog and on another each get their own environment', async () => {
  const [supervised, plain] = [sandbox(), sandbox()];
  const names = ['pine', 'oak', 'elm'];
  for (const name of names) plain.declare(name, task('exec', 'main', 'echo $WHO >> who; exec sleep 600'));
  supervised.declare('held', 'require-env "UNSET"', task('exec'));
  await supervised.supervise([], { env: { WHO: 'supervisor' } });
  await plain.ok(['up', '--once'], { env: { WHO: 'first' } });
  const seen = (box) => names.map((name) => box.read(box.seat(name, 'who')));
  await until(() => seen(plain).every(Boolean));

  const statuses = await withLibrary(
    plain,
    `process.env.WHO = 'caller';
    let isDone = false;
    const restart = async (catalog, name) => (await tenure.restart({ catalog, name })).status;
    const meanwhile = (async () => {
      // It is refused only after the supervisor's environment has been read, so it comes round often.
      while (!isDone) await Promise.all([restart('${supervised.catalog}', 'held'), new Promise(setImmediate)]);
    })();
    const statuses = await Promise.all(${JSON.stringify(names)}.map((name) => restart('${plain.catalog}', name)));
    isDone = true;
    await meanwhile;
    return statuses;`,
  );
  expect(statuses).toEqual(names.map(() => 'restarted'));
  await until(() => seen(plain).every((text) => text.split('\n').length > 2));
  expect(seen(plain)).toEqual(names.map(() => 'first\ncaller\n'));
});

test("a library call goes by the caller's environment as it is then", async () => {
  const box = sandbox();
  box.write('there/file', '');
  box.declare('pine', 'workspace "$PLACE"', task('exec'));
  const issues = await withLibrary(
    box,
    `const check = async (place) => ((process.env.PLACE = place), (await tenure.validate({})).issues.length);
    return [await check('${box.path('there')}'), await check('${box.path('missing')}')];`,
  );
  expect(issues).toEqual([0, 1]);
});
