import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, processesIn, signal, until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { CLI, REPOSITORY, sandbox, spec, task } from '../support/sandbox.js';
import { blocksOf } from './pages.js';

const example = (text) => blocksOf('docs/publish-from-a-program.md').find((code) => code.includes(text));

test('the demo shows three refusals, then succeeds, and leaves nothing behind', async () => {
  const box = sandbox();
  fs.mkdirSync(box.path('tmp'));
  const { code, stdout, stderr } = await box.spawn(process.execPath, [`${REPOSITORY}scripts/demo.js`], {
    env: { TMPDIR: box.path('tmp') },
  }).done;
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/retirement-pending[^]*generation-conflict[^]*runtime-unknown[^]*\nremoved /);
  expect([processesIn(box.root), fs.readdirSync(box.path('tmp'))]).toEqual([[], []]);
});

test('the example catalog is valid, and each agent that needs only sh and node runs', async () => {
  const box = sandbox({ env: { TENURE_HOST: 'demo' } });
  fs.cpSync(`${REPOSITORY}catalog-example`, box.catalog, { recursive: true });
  await box.ok(['validate', '--strict']);
  await box.ok(['plugin', 'install', 'catalog/plugins/greeter', '--name', 'greeter']);
  for (const name of ['birch', 'willow']) await box.ok(['agent', 'resume', name]);
  await box.upOnce();
  await box.ok(['peek', 'pine', '--wait', 'you> ']);
  await box.ok(['peek', 'willow', '--wait', 'Hello from demo.willow']);
  const { agents } = await box.ok(['ls']);
  expect(
    agents.filter(({ actualState }) => actualState === 'running').map(({ identity }) => identity),
  ).toEqual(['demo.birch', 'demo.pine', 'demo.willow']);
});

testWith('jq')('the shell loop starts over when another publisher gets in first', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'env { MODEL "small" }');
  const trap = JSON.stringify({
    root: box.root,
    at: '^mkdir .*/txn$',
    nth: 1,
    action: 'SIGSTOP',
    mark: box.path('mark'),
  });
  box.write(
    'bin/tenure',
    `#!/bin/sh\nexec node --require '${REPOSITORY}test/support/trap.cjs' '${CLI}' "$@"\n`,
    0o755,
  );
  const loop = box.spawn(
    'sh',
    [box.write('set-model.sh', example('# set-model.sh')), 'dev3.pine', 'very "large"'],
    { env: { TRAP: trap } },
  );
  const { pid } = JSON.parse(await until(() => box.read('mark')));
  box.declare('pine', task('exec'), 'env { MODEL "small" }', 'name "theirs"');
  await until(() => (signal(pid, 'SIGCONT'), loop.hasEnded));
  expect(await loop.done).toMatchObject({ code: 0, stderr: expect.stringContaining('generation-conflict') });
  expect(box.read(box.seat('pine', 'agent.kdl'))).toBe(
    spec('pine', task('exec'), 'env { MODEL "very \\"large\\"" }', 'name "theirs"'),
  );
});

test('the Node loop loses no update among racing callers, and removes the agent', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  await box.upOnce();
  const pid = await box.pid('pine');
  fs.mkdirSync(box.path('node_modules'));
  fs.symlinkSync(REPOSITORY, box.path('node_modules/tenure'));
  box.write('lifecycle.mjs', example('// lifecycle.mjs'));
  const main = `import { remove, update } from './lifecycle.mjs';
    await Promise.all([1, 2, 3, 4, 5].map((n) => update('dev3.pine', (source) => source + '// ' + n + '\\n')));
    await remove('dev3.pine', await update('dev3.pine', (source) => (console.log(source), source)));`;
  const printed = await box.sh(`node ${box.write('main.mjs', main)}`);
  expect(printed.match(/\/\/ \d/g).sort()).toEqual([1, 2, 3, 4, 5].map((n) => `// ${n}`));
  expect([isAlive(pid), box.read(box.seat('pine', 'agent.kdl'))]).toEqual([false, undefined]);
});

test("the activation hook's command can be run again and again", async () => {
  const box = sandbox();
  for (const name of ['elm', 'pine'])
    box.write(`fleet/${name}.kdl`, spec(name, task('exec'), 'meta { managed-by "nix" }'));
  const [, line] = /^ {2}run (.*)/m.exec(example('home.activation'));
  const command = line.replace('${tenure}', box.root).replace(/\$\{(.*?)\}/g, '$1');
  await box.sh(command);
  await box.upOnce();
  const pid = await box.pid('elm');
  fs.rmSync(box.path('fleet/elm.kdl'));
  await box.sh(`${command}\n${command}`);
  expect([isAlive(pid), ...['elm', 'pine'].map((name) => box.read(box.seat(name, 'agent.kdl')))]).toEqual([
    false,
    undefined,
    box.read('fleet/pine.kdl'),
  ]);
});

test('an agent is retired in one clone and unpublished in the one that runs it', async () => {
  const box = sandbox({ catalogName: 'agents' });
  box.write('home/.gitconfig', '[user]\nname = t\nemail = t@example.invalid\n');
  box.write('bin/ssh', `#!/bin/sh\ncd '${box.root}' && exec sh -c "$2"\n`, 0o755);
  box.declare('pine', task('exec'));
  await box.sh(
    'cd agents; git init -qb main; git add .; git commit -qm one; git clone -q --bare . ../hub; git remote add origin ../hub; git push -qu origin main; git clone -q ../hub ../laptop',
  );
  await box.upOnce();
  const pid = await box.pid('pine');
  await box.sh(example('ssh dev3'), {
    cwd: box.path('laptop'),
    env: { CATALOG: box.path('laptop'), TENURE_HOST: 'laptop' },
  });
  expect([isAlive(pid), await box.sh('git -C hub ls-tree -r main')]).toEqual([false, '']);
});
