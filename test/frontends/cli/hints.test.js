import fs from 'node:fs';
import { expect, test } from 'vitest';
import { commandFor, forAnyShell, forShell } from '../../../src/catalog/site.js';
import { sandbox, task } from '../../support/sandbox.js';

test('a hint has only the flags that its shell needs, and all of them for a program', async () => {
  const box = sandbox();
  fs.symlinkSync(box.catalog, box.path('link'));
  const hint = async (words, env) =>
    /To list them: (.*)/.exec((await box.run(['agent', 'show', 'nobody', ...words], { env })).stderr)[1];
  const catalog = ['--catalog', box.catalog];
  expect(await hint([])).toBe('tenure ls');
  expect(await hint([...catalog, '--host', 'dev3'], { CATALOG: box.path('link') })).toBe('tenure ls');
  expect(await hint(['--host', 'far'])).toBe('tenure ls --host far');
  for (const env of [{ CATALOG: '' }, { TENURE_CLUSTER: '1' }])
    expect(await hint(catalog, env)).toBe(`tenure ls --catalog ${box.catalog}`);
  expect((await box.json(['agent', 'show', 'nobody'])).message).toContain(
    `tenure ls --catalog ${box.catalog} --host dev3`,
  );

  const site = forShell({ catalog: box.catalog, host: 'dev3' }, box.env);
  expect(commandFor(site, 'down')).toBe(`tenure down --catalog ${box.catalog}`);
  expect(commandFor(forAnyShell(site), 'ls')).toBe(`tenure ls --catalog ${box.catalog} --host dev3`);
});

test('a hint that is stored works in any shell', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'plugin "absent"');
  await box.run(['up', '--once']);
  const stored = fs
    .readdirSync(box.hostPath('history'))
    .map((name) => box.read(box.hostPath('history', name)));
  expect(stored.join()).toContain(`--name absent --catalog ${box.catalog} --host dev3`);
});

test('with no catalog or no agent yet, the hint is tenure new', async () => {
  const box = sandbox();
  expect((await box.run(['ls'])).stdout).toBe('no agents; to start one: tenure new NAME TASK\n');
  expect((await box.run(['ls'], { env: { CATALOG: '' } })).stderr).toMatch(/: tenure new NAME TASK\n$/);
});
