import fs from 'node:fs';
import { expect, test } from 'vitest';
import { inTreeOrder } from '../../../src/spec/tree.js';
import { isAlive, signal, until } from '../../support/processes.js';
import { resultOf, sandbox, spec } from '../../support/sandbox.js';
import { editText, failure, RETIRED } from '../../support/scenes.js';
import { caught, expireLock } from '../../support/steps.js';
import { openTerminal } from '../../support/terminal.js';
import { project, sleeper } from '../work/project.js';
import { busIds, isDeclared, ownedBy, plantTree, publish, runInside, SHELL } from './support.js';

const NAMES = ['root', 'mid', 'side', 'leaf'];
const saying = (text) => expect.stringContaining(text);
const badOwner = (words) => ({
  ...failure('invalid-spec'),
  issues: [{ code: 'bad-owner', message: saying(words) }],
});
const declared = (box) => NAMES.filter((name) => isDeclared(box, name));
const ownersIn = async (box) =>
  Object.fromEntries((await box.ok(['ls'])).agents.map(({ identity, owner }) => [identity, owner]));

test('an owner that is missing, broken, retired or in a circle is refused', async () => {
  const box = sandbox();
  await publish(box, 'root');
  await publish(box, 'mid', ownedBy('root'));
  box.declare('broken', 'argv');
  expect(await publish(box, 'leaf', ownedBy('nobody'))).toMatchObject(badOwner('is not declared'));
  expect(await publish(box, 'leaf', 'owner "root"')).toMatchObject(badOwner('whole bus id'));
  expect(await publish(box, 'leaf', ownedBy('broken'))).toMatchObject(badOwner('no valid spec'));
  expect(await publish(box, 'leaf', ownedBy('leaf'))).toMatchObject(badOwner('circle'));
  expect(await publish(box, 'root', ownedBy('mid'))).toMatchObject(badOwner('circle'));

  await publish(box, 'root', RETIRED);
  for (const nodes of [[ownedBy('root')], [ownedBy('mid')], [ownedBy('root'), RETIRED]])
    expect(await publish(box, 'leaf', ...nodes)).toMatchObject(badOwner('is retired'));
  expect(await publish(box, 'mid', ownedBy('root'), RETIRED)).toMatchObject({ status: 'published' });
  expect(await publish(box, 'mid', ownedBy('root'))).toMatchObject(badOwner('is retired'));
  for (const word of ['resume', 'suspend'])
    expect(await box.json(['agent', word, 'mid'])).toMatchObject(failure('retired'));
  expect(declared(box)).toEqual(['root', 'mid']);
});

test('ls and top show the tree', async () => {
  const box = sandbox();
  await plantTree(box);
  expect(await ownersIn(box)).toEqual({
    'dev3.leaf': 'dev3.mid',
    'dev3.mid': 'dev3.root',
    'dev3.root': null,
    'dev3.side': 'dev3.root',
  });
  expect((await box.run(['ls'])).stdout).toMatch(
    /\ndev3.root .*\n↳ dev3.mid .*\n {2}↳ dev3.leaf .*\n↳ dev3.side /,
  );
  const terminal = openTerminal(box, 'tenure top');
  await terminal.shows('side');
  expect(terminal.lines().join('\n')).toMatch(/\n> root .*\n {2}↳ mid .*\n {4}↳ leaf .*\n {2}↳ side /);
});

test('a list with a circle or a missing owner loses no row', () => {
  const owners = { a: 'b', b: 'a', c: 'a', d: 'gone', e: 'e', f: 'd' };
  const placed = inTreeOrder(Object.keys(owners), (busId) => ({ busId, owner: owners[busId] }));
  expect(placed.map(({ item, depth }) => item + depth).join(' ')).toBe('a0 b0 c0 d0 f1 e0');
});

test('unpublish waits for all below, and retire --unpublish takes them leaves first', async () => {
  const box = sandbox();
  const pids = await plantTree(box);
  const { agents } = await box.ok(['agent', 'retire', 'root', '--wait']);
  expect(agents.map(({ status }) => status)).toEqual(Array(4).fill('retirement-complete'));
  expect(pids.filter(isAlive)).toEqual([]);
  for (const name of NAMES) expect(box.read(box.seat(name, 'agent.kdl'))).toContain(RETIRED);
  expect(await box.unpublish('root')).toMatchObject({
    status: 'retirement-pending',
    exit: 4,
    owned: ['dev3.leaf', 'dev3.mid', 'dev3.side'],
    message: saying('dev3.leaf, dev3.mid, dev3.side'),
  });

  const removal = await box.ok(['agent', 'retire', 'root', '--unpublish']);
  expect(busIds(removal.agents)).toEqual(['leaf', 'mid', 'side', 'root']);
  expect(removal.agents.map(({ status }) => status)).toEqual(Array(4).fill('removed'));
  const receipts = (await box.ok(['events'])).events.filter(({ type }) => type === 'unpublish');
  expect([receipts.length, receipts[0].agent, receipts[3].agent]).toEqual([4, 'dev3.leaf', 'dev3.root']);
  expect(declared(box)).toEqual([]);
});

test('an owner that is retired by an editor takes all below it along', async () => {
  const box = sandbox();
  const pids = await plantTree(box);
  await box.supervise();
  box.declare('root', sleeper, RETIRED);
  await until(() => !pids.some(isAlive), 'the tree to end');
  expect(await box.ok(['agent', 'show', 'leaf'])).toMatchObject({
    desiredState: 'retired',
    desiredStateReason: saying('dev3.root'),
  });
});

test('a child that is published while its owner is removed is taken along, or refused', async () => {
  const box = sandbox();
  const seen = new Set();
  for (let nth = 1, step = true; step; nth += 1) {
    const [root, child] = [`root${nth}`, `child${nth}`];
    box.declare(root, sleeper);
    await box.upOnce();
    const words = ['agent', 'publish', '--spec', box.write('child.kdl', spec(child, sleeper, ownedBy(root)))];
    const trap = { at: '^(mkdir|rename|fsync) ', nth, action: 'SIGSTOP' };
    const publisher = box.start(['--json', ...words, '--expect-absent'], { trap });
    step = await caught(publisher);
    expireLock(box);
    expect(await box.ok(['agent', 'retire', root, '--unpublish'])).toMatchObject({ status: 'removed' });
    signal(publisher.pid, 'SIGCONT');
    seen.add(resultOf(await publisher.done).status);
    expect(isDeclared(box, child), step?.label).toBe(false);
  }
  expect([...seen]).toEqual(['error', 'published']);
});

test.each([
  ['deleted', (path) => fs.rmSync(path), 'down'],
  ['torn', (path) => fs.writeFileSync(path, 'agent "leaf" {'), 'leaf'],
  ['misspelt', (path) => editText(path, 'exec', 'exce'), 'leaf'],
])('a child whose spec is %s keeps its owners published', async (_, spoil, advice) => {
  const box = sandbox();
  await plantTree(box);
  const [path, pid] = [box.seat('leaf', 'agent.kdl'), await box.pid('leaf')];
  const text = box.read(path);
  spoil(path);
  expect(await box.json(['agent', 'retire', 'root', '--wait'])).toMatchObject({
    exit: 1,
    message: saying(advice),
  });
  const result = await box.json(['agent', 'retire', 'root', '--unpublish']);
  expect(result).toMatchObject({ status: 'retirement-pending', owned: ['dev3.leaf', 'dev3.mid'] });
  expect(result.agents.map(({ status }) => status)).toEqual([
    'failed',
    'retirement-pending',
    'removed',
    'retirement-pending',
  ]);
  expect(isAlive(pid)).toBe(true);

  if (advice === 'down') await box.ok(['down', '--agent', 'dev3.leaf', '--catalog', box.catalog]);
  else box.write(path, text);
  await box.ok(['agent', 'retire', 'root', '--unpublish']);
  expect([isAlive(pid), declared(box)]).toEqual([false, []]);
});

test('without its owner a child is not launched, and a name that is published anew does not own it', async () => {
  const box = sandbox();
  await publish(box, 'root');
  await publish(box, 'mid', ownedBy('root'));
  fs.rmSync(box.seat('root', 'agent.kdl'));
  await box.json(['up', '--once']);
  expect((await box.row('dev3.mid.main')).hold).toMatchObject({ code: 'no-owner' });
  expect((await box.json(['validate'])).issues).toMatchObject([{ code: 'bad-owner', agent: 'dev3.mid' }]);
  expect(await box.unpublish('root', '0'.repeat(64))).toMatchObject({ owned: ['dev3.mid'] });

  expect((await publish(box, 'root')).warnings).toMatchObject([
    { message: saying('dev3.mid belonged to an earlier') },
  ]);
  expect(await ownersIn(box)).toEqual({ 'dev3.mid': null, 'dev3.root': null });
  await box.upOnce();
  await box.ok(['agent', 'retire', 'root', '--unpublish']);
  expect([isAlive(await box.pid('mid')), declared(box)]).toEqual([true, ['mid']]);
});

test('apply publishes a tree in any order, and a prune takes what an owner has gained', async () => {
  const box = sandbox();
  const apply = (...flags) => box.json(['apply', box.path('fleet'), '--set', 'one', ...flags]);
  box.write('fleet/root/agent.kdl', spec('root', sleeper));
  box.write('fleet/mid/agent.kdl', spec('mid', sleeper, ownedBy('root')));
  expect(await apply()).toMatchObject({ status: 'ok' });
  await publish(box, 'leaf', ownedBy('mid'));
  await box.upOnce();
  const pids = await Promise.all(['root', 'mid', 'leaf'].map((name) => box.pid(name)));

  fs.rmSync(box.path('fleet/root'), { recursive: true });
  expect(await apply('--prune')).toMatchObject(badOwner('is not declared'));
  fs.rmSync(box.path('fleet/mid'), { recursive: true });
  expect((await apply('--prune', '--allow-empty')).agents).toMatchObject([
    { busId: 'dev3.mid', status: 'removed', agents: [{ busId: 'dev3.leaf', status: 'removed' }] },
    { busId: 'dev3.root', status: 'removed' },
  ]);
  expect([pids.filter(isAlive), declared(box)]).toEqual([[], []]);
});

test('rm stops nothing while any below has unmerged work, and then removes every worktree', async () => {
  const box = await project();
  const before = await box.listed();
  const pids = await plantTree(box, box.worktree());
  await box.commit('leaf', 'c.txt');
  const refusal = await box.json(['rm', 'root']);
  expect(refusal.agents.map(({ status, code }) => code ?? status)).toEqual([
    'unmerged-work',
    'skipped',
    'skipped',
    'skipped',
  ]);
  expect([pids.every(isAlive), box.read(box.seat('root', 'agent.kdl')).includes(RETIRED)]).toEqual([
    true,
    false,
  ]);

  await box.ok(['merge', 'leaf']);
  const { agents } = await box.ok(['rm', 'root', 'mid']);
  expect(busIds(agents)).toEqual(['leaf', 'mid', 'side', 'root']);
  expect([pids.filter(isAlive), await box.listed()]).toEqual([[], before]);
  expect(fs.readdirSync(box.hostPath('owners'))).toEqual([]);
});

test("rm takes the worktrees of a tree that is unpublished, but not those of an earlier agent's tree", async () => {
  const box = await project();
  await plantTree(box, box.worktree());
  await box.ok(['agent', 'retire', 'mid', '--unpublish']);
  box.declare('mid', sleeper);
  expect(busIds((await box.ok(['rm', 'mid', '--keep-work'])).agents)).toEqual(['mid']);
  await box.ok(['agent', 'retire', 'root', '--unpublish']);
  expect(busIds((await box.ok(['rm', 'root'])).agents)).toEqual(['side', 'root']);
  expect(fs.readdirSync(box.tree('')).sort()).toEqual(['leaf', 'mid']);
});

test("new inside an agent goes by the agent's launch, within bounds, and a helper cannot wait for its own end", async () => {
  const box = await project(`echo '${SHELL}' > .tenure.kdl`.replace('exec "shell"', 'exec "agent"'));
  await box.in('app', 'tenure trust');
  await box.agent('other');
  box.declare('root', `workspace "${box.path('app')}"`, SHELL);
  await box.supervise();
  const start = (inside, words) =>
    runInside(box, inside, `cd ${box.path('app')}; ST_AGENT=dev3.other tenure new ${words}`);
  expect(await start('root', 'one')).toMatch(/belongs to dev3.root[^]*exit 0/);
  expect(await start('root', 'free --outlive')).toMatch(/exit 0/);
  await start('one', 'two');
  await start('two', 'three');
  expect(await start('three', 'four')).toMatch(/denied: .*3 levels below dev3.root[^]*exit 1/);
  expect(await ownersIn(box)).toMatchObject({
    'dev3.one': 'dev3.root',
    'dev3.free': null,
    'dev3.three': 'dev3.two',
  });
  for (const words of ['agent retire root --wait', 'rm root'])
    expect(await runInside(box, 'three', `tenure ${words}`)).toMatch(/self-target/);

  expect(busIds((await box.ok(['rm', 'root'])).agents)).toEqual(['three', 'two', 'one', 'root']);
  expect(fs.readdirSync(box.tree('')).sort()).toEqual(['free', 'other']);
});

test("new in an agent's own worktree starts from that agent's base, which outlasts it", async () => {
  const box = await project(`echo '${SHELL}' > .tenure.kdl`.replace('exec "shell"', 'exec "agent"'));
  await box.supervise();
  await box.in('app', 'tenure new root --trust');
  const script = 'touch own; git add own; git commit -qm own; tenure new free --outlive';
  expect(await runInside(box, 'root', script)).toMatch(/exit 0/);
  await box.ok(['rm', 'root', '--discard']);
  expect(fs.existsSync(box.tree('free/own'))).toBe(false);
  expect(await box.ok(['rm', 'free'])).toMatchObject({ agents: [{ status: 'removed' }] });
});
