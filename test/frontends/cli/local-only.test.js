import fs from 'node:fs';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../support/commands.js';
import { sandbox, spec, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';

// No test here may reach a Nomad, not even at its default address.
const withoutNomad = (env) => sandbox({ env: { NOMAD_ADDR: 'unix:///nonexistent/nomad.sock', ...env } });

test('one machine never loads the code for a cluster', async () => {
  const box = withoutNomad();
  box.copyBuild();
  const holders = fs
    .readdirSync(box.path('dist'))
    .filter((name) => /\.c?js$/.test(name) && box.read(`dist/${name}`).includes('X-Nomad-Token'));
  expect(holders).toEqual(['cluster.cjs']);

  box.write('dist/cluster.cjs', 'this does not parse');
  const cli = box.path('dist/tenure.cjs');
  await box.ok(['agent', 'publish', '--spec', '-', '--expect-absent'], {
    cli,
    input: spec('pine', task('exec')),
  });
  for (const line of ['up --once', 'ls', 'message send pine --as me -m hi', 'agent retire pine --unpublish'])
    await box.ok(line.split(' '), { cli });
  expect(await box.json(['--cluster', 'ls'], { cli })).toMatchObject({ code: 'internal' });
});

test('any command that a cluster lacks says that it is local only', async () => {
  const box = withoutNomad();
  const local = [];
  for (const [name, load] of COMMANDS)
    if (['local-only', 'no-site'].includes((await load()).onCluster)) local.push(name);
  expect(local).toEqual(expect.arrayContaining(['up', 'gc', 'plugin rm', 'context write']));
  for (const name of local)
    expect(await box.json(['--cluster', ...name.split(' ')]), name).toMatchObject({
      exit: 2,
      message: expect.stringContaining(`tenure ${name} is local only; leave out --cluster.`),
    });
  expect((await box.json(['--cluster', 'stop', 'pine'])).message).toContain('--cluster agent suspend');
});

test('TENURE_CLUSTER=1 chooses the cluster, unless a catalog is named', async () => {
  const box = withoutNomad({ TENURE_CLUSTER: '1' });
  expect(await box.json(['ls'])).toMatchObject({ code: 'no-cluster', exit: 1 });
  expect((await box.json(['tasks'])).message).toContain('unset TENURE_CLUSTER');
  await box.ok(['ls', '--catalog', box.catalog]);
  await box.ok(['completions', 'bash']);
  expect(await box.json(['ls', '--cluster', '--catalog', box.catalog])).toMatchObject({ exit: 2 });
  expect(await box.json(['ls'], { env: { TENURE_CLUSTER: 'yes' } })).toMatchObject({ exit: 2 });
});

test.each([
  ['unix:///nonexistent/nomad.sock', 'no-cluster'],
  ['nonsense', 'usage'],
])('top on a cluster at %s fails with %s', async (NOMAD_ADDR, code) => {
  const terminal = openTerminal(withoutNomad({ NOMAD_ADDR }), 'tenure top --cluster; exec sleep 600');
  await terminal.shows('tenure: ');
  expect(terminal.lines().join('\n')).toContain(`tenure: ${code}: `);
});
