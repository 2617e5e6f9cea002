import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { caught } from '../support/steps.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();

test('after the server is rebuilt from a snapshot, the nodes follow it, and nothing older', async () => {
  const box = operator(nomad);
  const [pine, oak] = [await box.running('pine'), await box.running('oak')];
  const mover = await box.running('mover');
  await box.running('writer', {
    runs: 'until [ -e go ]; do sleep 0.1; done; until tenure message send oak -m after; do sleep 1; done; exec sleep 600',
  });
  const restore = await nomad.snapshot();

  // The nodes see indexes that the new server will not reach.
  for (let count = 0; count < 300; count += 1)
    await nomad.api('/v1/var/filler', 'PUT', { Items: { count: `${count}` } });
  for (const [name, { sha256, seat }] of Object.entries({ pine, oak })) {
    await box.ok(box.publishArgs(box.spec(name, 'description "lost"'), sha256));
    await until(() => fs.readFileSync(`${seat}/agent.kdl`, 'utf8').includes('lost'));
  }
  await box.ok(['message', 'send', 'oak', '--as', 'ann', '-m', 'before']);
  const moved = await box.moveTo('mover', otherNode(mover.node));
  const stale = box.start(['--json', 'restart', 'pine'], { trap: { at: '/exec', action: 'SIGSTOP' } });
  await caught(stale);
  await restore();

  await until(async () => (await box.json(['agent', 'suspend', 'pine'])).status === 'suspended');
  await until(() => !isAlive(pine.pid), 'the suspension');
  await until(() => !fs.readFileSync(`${oak.seat}/agent.kdl`, 'utf8').includes('lost'), 'the older spec');
  expect(isAlive(oak.pid)).toBe(true);

  await box.untilAgent('pine', 'stopped');
  signal(stale.pid, 'SIGCONT');
  expect(resultOf(await stale.done)).toMatchObject({ code: 'not-running' });
  expect(box.launches('pine')).toHaveLength(1);

  fs.writeFileSync(`${(await box.launch('writer')).seat}/go`, '');
  await until(
    () => fs.readdirSync(`${oak.seat}/resources/inbox`).filter((name) => name.endsWith('.md')).length === 2,
  );

  // The servers have forgotten the move, and its old node has not.
  expect(await box.json(['agent', 'retire', 'mover', '--unpublish'])).toMatchObject({
    code: 'runtime-unknown',
  });
  expect(box.alive('mover')).toEqual([moved]);
  await box.remove('pine', 'oak', 'writer');
}, 300_000);
