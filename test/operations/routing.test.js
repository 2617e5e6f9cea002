// What the table says of a cluster, held against the cluster's code. Nothing here reaches a Nomad.
import { expect, onTestFinished, test, vi } from 'vitest';
import { COORDINATED } from '../../src/cluster/route.js';
import { COMMANDS } from '../support/commands.js';

test('each coordinated operation has a function for the cluster, and no other has one', async () => {
  const coordinated = [];
  for (const [name, load] of COMMANDS) if ((await load()).onCluster === 'coordinated') coordinated.push(name);
  expect([...COORDINATED.keys()].sort()).toEqual(coordinated.sort());
});

test("an operation for an agent's node says that it has not started, if its request never left", async () => {
  // A table of its own, so that no other test sees the new line.
  vi.resetModules();
  onTestFinished(() => vi.resetModules());
  const { entry } = await import('../../src/operations/table/entry.js');
  const { route } = await import('../../src/cluster/route.js');
  entry('poke', async () => ({ default: { onCluster: { nodeOf: 'id' }, notStarted: { poked: false } } }));
  const environment = { NOMAD_ADDR: 'unix:///nonexistent/nomad.sock' };
  const context = { environment, signal: new AbortController().signal, events: {} };
  expect(await route('poke', { id: 'pine' }, context)).toMatchObject({
    schema: 'tenure.poke.v1',
    code: 'no-cluster',
    poked: false,
  });
});
