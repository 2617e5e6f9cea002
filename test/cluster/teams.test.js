import { expect, test } from 'vitest';
import { signal, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { atEveryStep, caught } from '../support/steps.js';
import { operator, useCluster, WRITES } from './support.js';

const nomad = useCluster();
const ownedBy = (name) => `owner "pool.${name}"`;
// Such an agent needs no node.
const SUSPENDED = 'desired-state "suspended"';
const refused = (words) => ({ code: 'invalid-spec', message: expect.stringContaining(words) });

test('a tree on several nodes is shown, heard from, and removed leaves first', async () => {
  const box = operator(nomad);
  const root = await box.running('root');
  await box.running('mid', ownedBy('root'));
  await box.running('leaf', ownedBy('mid'), { runs: 'true' }, 'restart { on "failure" }');
  expect((await box.agent('leaf')).owner).toBe('pool.mid');
  const told = await until(async () => (await box.ok(['message', 'ls', '--as', 'pool.mid'])).messages[0]);
  expect(told.subject).toBe('pool.leaf is done');
  const publish = (name, over, ...nodes) => box.json(box.publishArgs(box.spec(name, ...nodes), over));
  expect(await publish('lost', undefined, ownedBy('nobody'))).toMatchObject(refused('not declared'));
  expect(await publish('root', root.sha256, ownedBy('leaf'))).toMatchObject(refused('circle'));

  const { afterSha256 } = await publish('root', root.sha256, 'retired #true');
  await until(() => box.alive('mid').length === 0, 'mid to end');
  expect(await publish('late', undefined, ownedBy('mid'))).toMatchObject(refused('is retired'));
  expect(await box.json(['agent', 'resume', 'mid'])).toMatchObject({ code: 'retired' });
  expect(await box.json(['agent', 'unpublish', 'pool.root', '--expect-sha256', afterSha256])).toMatchObject({
    status: 'retirement-pending',
    owned: ['pool.leaf', 'pool.mid'],
  });
  expect((await box.ok(['agent', 'retire', 'root', '--unpublish'])).agents).toEqual(
    ['leaf', 'mid', 'root'].map((name) => ({ busId: `pool.${name}`, status: 'removed' })),
  );
  expect([(await box.ok(['ls'])).agents, box.alive('root')]).toEqual([[], []]);
});

test.each(['new', 'published'])(
  'a %s child whose publisher is paused at any step does not outlast its owner',
  async (kind) => {
    const box = operator(nomad);
    await atEveryStep(3, async (nth) => {
      const [root, child] = [`root-${kind}${nth}`, `child-${kind}${nth}`];
      await box.ok(box.publishArgs(box.spec(root, SUSPENDED)));
      const before = kind === 'new' ? {} : await box.ok(box.publishArgs(box.spec(child, SUSPENDED)));
      const words = box.publishArgs(box.spec(child, SUSPENDED, ownedBy(root)), before.afterSha256);
      const publisher = box.start(['--json', ...words], { trap: { at: WRITES, nth, action: 'SIGSTOP' } });
      const step = await caught(publisher);
      await box.remove(root);
      signal(publisher.pid, 'SIGCONT');
      const { status } = resultOf(await publisher.done);
      const left = (await box.ok(['ls'])).agents;
      // One that was refused its owner goes on as it was.
      expect(left, step?.label).toMatchObject(kind !== 'new' && status === 'error' ? [{ owner: null }] : []);
      if (left.length > 0) await box.remove(child);
      return step;
    });
  },
);

test('apply publishes owners first and prunes leaves first, and a later agent of a name owns nothing', async () => {
  const box = operator(nomad);
  const apply = (folder, ...flags) => box.ok(['apply', box.path(folder), '--set', 'tree', ...flags]);
  box.write('fleet/z/agent.kdl', box.spec('z', SUSPENDED));
  box.write('fleet/a/agent.kdl', box.spec('a', SUSPENDED, ownedBy('z')));
  box.write('empty/README', '');
  await apply('fleet');
  await box.ok(box.publishArgs(box.spec('extra', SUSPENDED, ownedBy('a'))));
  await apply('empty', '--prune', '--allow-empty');
  expect((await box.ok(['ls'])).agents).toEqual([]);

  await apply('fleet');
  await nomad.api('/v1/var/tenure/agents/pool~z', 'DELETE');
  await box.ok(box.publishArgs(box.spec('z', SUSPENDED)));
  expect((await box.agent('a')).owner).toBeNull();
  await box.remove('z', 'a');
});
