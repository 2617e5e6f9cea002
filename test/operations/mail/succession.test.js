// An agent that takes the name of an unpublished one starts empty, and one that stays keeps what is its own.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal, until } from '../../support/processes.js';
import { spec, task } from '../../support/sandbox.js';
import { failure, RETIRED } from '../../support/scenes.js';
import { atEveryStep, caught, expireLock } from '../../support/steps.js';
import { LISTENS, NAME, nameAt, office } from './support.js';

const ORDER = 'drop the old database';
const PUBLISH = ['agent', 'publish', '--spec', '-', '--expect-absent'];
const SUCCESSOR = spec('pine', task('exec'));

/** What a retired pine has in its seat, as path and text. */
const LEFT = {
  [`resources/inbox/${nameAt(2)}`]: `---\nfrom: oak\n---\n${ORDER}\n`,
  [`resources/archive/${nameAt(1)}`]: '---\nfrom: oak\n---\nhandled\n',
  [`resources/links/${nameAt(3)}`]: '---\nurl: x:1\n---\n',
  [`resources/context/decisions/${nameAt(4)}`]: '- tabs\n',
  'resources/context/now.md': 'half done\n',
  'resources/context/now.previous.md': 'begun\n',
  status: 'dnd\n',
};
const ALL = { unread: 1, archived: 1, links: 1, context: 'half done\n# decisions/\n- tabs\n', status: 'dnd' };
const NOTHING = { unread: 0, archived: 0, links: 0, context: '', status: 'offline' };

function leaveFiles(box, files = LEFT) {
  for (const [path, text] of Object.entries(files)) box.write(box.seat('pine', path), text);
}

/** pine is retired, with mail, context, a link and a presence. */
async function retired() {
  const box = office();
  box.declare('oak', task('exec'), 'desired-state "suspended" reason="it only writes"');
  box.declare('pine', task('exec'), RETIRED);
  await box.upOnce();
  leaveFiles(box);
  return box;
}

async function unpublished() {
  const box = await retired();
  expect((await box.unpublish('pine')).status).toBe('removed');
  return box;
}

/** All at once, so that the readers race to put the old files away. */
async function shown(box) {
  const [unread, archived, links, context, presence] = await Promise.all(
    [
      'message ls pine',
      'message ls pine --archive',
      'resource ls pine',
      'context read pine --full',
      'status pine',
    ].map((line) => box.ok(line.split(' '))),
  );
  return {
    unread: unread.count,
    archived: archived.count,
    links: links.resources.length,
    context: context.text,
    status: presence.status,
  };
}

/** The texts of all the files in a folder of pine's seat, each once. */
function textsIn(box, folder) {
  const root = box.seat('pine', folder);
  const files = fs.readdirSync(root, { recursive: true }).map((path) => `${root}/${path}`);
  return [
    ...new Set(files.filter((path) => fs.statSync(path).isFile()).map((path) => box.read(path))),
  ].sort();
}

const expectAllPutAway = (box) =>
  expect(textsIn(box, 'resources/previous')).toEqual(Object.values(LEFT).sort());

const ROADS = {
  publish: (box) => box.ok(PUBLISH, { input: SUCCESSOR }),
  apply: (box) => (box.write('fleet/pine/agent.kdl', SUCCESSOR), box.ok(['apply', 'fleet', '--set', 'home'])),
  init: (box) => box.ok(['init', '--name', 'pine', '--', 'sleep', '600'], { cwd: box.path('home') }),
  'an editor': (box) => box.declare('pine', task('exec')),
  'a file outside the seat': (box) => box.write('catalog/pine.kdl', SUCCESSOR),
  // The checkout writes every file anew, so no time or inode tells the old ones.
  git: async (box) => {
    box.declare('pine', task('exec'));
    await box.sh('cd catalog; git init -q; git add agents; rm -r agents; git checkout -q -- agents');
  },
};

test.each(Object.keys(ROADS))('by way of %s, a new agent starts empty', async (road) => {
  const box = await unpublished();
  expect(await shown(box)).toEqual(ALL);
  await ROADS[road](box);
  expect(await shown(box)).toEqual(NOTHING);
  expectAllPutAway(box);

  const own = await box.mail('oak', 'pine');
  await box.ok(['status', 'pine', '--set', 'dnd']);
  await box.upOnce();
  expect((await box.list('pine')).map(({ filename }) => filename)).toEqual([own]);
  expect(box.read(box.seat('pine', 'status'))).toBe('dnd\n');
});

test.each(
  Object.entries({
    'is published over its spec': (box) =>
      box.ok(['agent', 'publish', '--spec', '-', '--expect-sha256', box.digest('pine')], {
        input: SUCCESSOR,
      }),
    'is brought back from retirement': (box) => box.ok(['agent', 'desired-state', 'pine', 'running']),
    'has its spec deleted and written again': (box) => {
      fs.rmSync(box.seat('pine', 'agent.kdl'));
      box.declare('pine', task('exec'));
    },
    'was not unpublished, for a wrong digest': async (box) => {
      expect((await box.unpublish('pine', '0'.repeat(64))).status).toBe('generation-conflict');
      box.declare('pine', task('exec'));
    },
  }),
)('an agent that %s keeps its own', async (_, goOn) => {
  const box = await retired();
  await goOn(box);
  await box.upOnce();
  expect(await shown(box)).toEqual(ALL);
});

test.each([true, false])('a spec was deleted by hand; unpublish was run for it: %s', async (isRun) => {
  const box = await retired();
  const digest = box.digest('pine');
  fs.rmSync(box.seat('pine', 'agent.kdl'));
  if (isRun) expect((await box.unpublish('pine', digest)).status).toBe('unchanged');
  box.declare('pine', task('exec'));
  expect(await shown(box)).toEqual(isRun ? NOTHING : ALL);
});

test.each([true, false])('publish finds a spec deleted by hand; its task still runs: %s', async (runs) => {
  const box = office();
  if (runs) await box.upOnce();
  leaveFiles(box);
  fs.rmSync(box.seat('pine', 'agent.kdl'));
  const { previous } = await box.ok(PUBLISH, { input: SUCCESSOR });
  expect(await shown(box)).toEqual(runs ? ALL : NOTHING);
  expect(previous && box.read(`${previous}/context/now.md`)).toBe(runs ? undefined : 'half done\n');
});

test.each(['ls', 'doctor', `message thread ${nameAt(2)}`, 'up --once', 'up --materialize-only'])(
  '%s puts the old files away if it is the first to look, and a dry run does not',
  async (line) => {
    const box = await unpublished();
    box.declare('pine', task('exec'));
    await box.ok(['up', '--dry-run']);
    expect(box.namesIn(box.inbox('pine'))).toEqual([nameAt(2)]);
    await box.json(line.split(' '));
    expect(box.namesIn(box.inbox('pine'))).toEqual([]);
    expectAllPutAway(box);
  },
);

test('under a supervisor, the new agent gets no notice, log or restart count of the old one', async () => {
  const box = office();
  box.declare('pine', 'command "echo old output; exit 3"', 'restart { attempts 1; delay "0s"; mode "fail" }');
  await box.supervise();
  await until(() => box.log('dev3.pine').match(/old output/g)?.length === 2);
  await box.mail('oak', 'pine', '--subject', ORDER);
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);

  box.declare('pine', LISTENS, 'ding');
  await box.pid('pine');
  await box.mail('oak', 'pine', '--subject', 'hello');
  expect(await box.untilHeard('pine', 1)).toEqual([expect.stringContaining('hello (from oak)')]);
  expect((await box.ok(['logs', 'pine'])).text).not.toContain('old output');
  expect(await box.sh('cat catalog/logs/previous/*/dev3.pine.log')).toContain('old output');
  expect((await box.row('dev3.pine')).restarts).toBe(0);
});

test("mail that a sync brings late is the old agent's if it was sent before the unpublish", async () => {
  const box = await unpublished();
  const [before, after] = [nameAt(Date.now() - 60_000), nameAt(Date.now())];
  for (const name of [before, after]) box.write(box.inbox('pine', name), name);
  box.declare('pine', task('exec'));
  expect((await box.list('pine')).map(({ filename }) => filename)).toEqual([after]);
  expect(textsIn(box, 'resources/previous')).toContain(before);
});

test("a bundle seeds the new agent, and the old one's asset of the same name is kept", async () => {
  const box = await unpublished();
  box.write(box.seat('pine', 'persona.md'), 'old persona');
  const bundle = { 'agent.kdl': SUCCESSOR, 'persona.md': 'new persona', 'resources/context/now.md': 'seed' };
  for (const [path, text] of Object.entries(bundle)) box.write(`bundle/${path}`, text);
  const { previous } = await box.ok(['agent', 'publish', '--bundle', 'bundle', '--expect-absent']);
  expect(await shown(box)).toEqual({ ...NOTHING, context: 'seed\n' });
  expect(box.read(box.seat('pine', 'persona.md'))).toBe('new persona');
  expect(box.read(`${previous}/assets/persona.md`)).toBe('old persona');
});

/** pine had three assets from a set, and was pruned. One of them has been edited since. */
async function pruned() {
  const box = office();
  fs.rmSync(box.seat('pine'), { recursive: true, force: true });
  const files = {
    'agent.kdl': SUCCESSOR,
    'CLAUDE.md': ORDER,
    'conf/keys.env': 'KEY=old',
    'edited.md': 'old',
  };
  for (const [path, text] of Object.entries(files)) box.write(`fleet/pine/${path}`, text);
  await box.ok(['apply', 'fleet', '--set', 'home']);
  await box.upOnce();
  await box.sh('cp -a catalog/.tenure-sets sets; mv fleet/pine old');
  await box.ok(['apply', 'fleet', '--set', 'home', '--prune', '--allow-empty']);
  box.write(box.seat('pine', 'edited.md'), 'for the next one');
  const assets = () =>
    ['CLAUDE.md', 'conf/keys.env', 'edited.md'].map((path) => box.read(box.seat('pine', path)));
  expect(assets()).toEqual([ORDER, 'KEY=old', 'for the next one']);
  return { box, assets };
}

test.each(['publish', 'apply', 'an editor'])(
  "by way of %s, a new agent gets none of a set's old assets",
  async (road) => {
    const { box, assets } = await pruned();
    await ROADS[road](box);
    await box.upOnce();
    expect(assets()).toEqual([undefined, undefined, 'for the next one']);
    expect(
      await box.sh(`cd ${box.seat('pine')}/resources/previous/*/assets; cat CLAUDE.md conf/keys.env`),
    ).toBe(`${ORDER}KEY=old`);
  },
);

test.each([
  ['a bundle', (box) => box.ok(['agent', 'publish', '--bundle', 'old', '--expect-absent'])],
  [
    'a set in another clone',
    (box) => box.sh(`cp -a sets/. catalog/.tenure-sets; cp old/agent.kdl ${box.seat('pine')}`),
  ],
])('a new agent keeps the same assets if %s brings them', async (_, bring) => {
  const { box, assets } = await pruned();
  await bring(box);
  await box.upOnce();
  expect(assets().slice(0, 2)).toEqual([ORDER, 'KEY=old']);
});

test('an agent whose old files cannot be moved is held, and starts once they can', async () => {
  const box = await unpublished();
  box.write(box.seat('pine', 'resources/previous'), 'in the way');
  box.declare('pine', task('exec'));
  expect((await box.run(['up', '--once'])).code).toBe(1);
  expect(await box.json(['message', 'ls', 'pine'])).toMatchObject(failure('io'));
  expect(box.record('dev3.pine.main')).toBeUndefined();
  fs.rmSync(box.seat('pine', 'resources/previous'));
  await box.upOnce();
  await box.pid('pine');
  expectAllPutAway(box);
});

test.each([true, false])('a reply to a sender that has been replaced is refused: %s', async (isReplaced) => {
  const box = await retired();
  const name = await box.mail('dev3.pine', 'oak');
  if (isReplaced) await box.unpublish('pine');
  box.declare('pine', task('exec'));
  expect(await box.json(['message', 'reply', name, '--as', 'oak', '-m', ORDER])).toMatchObject(
    isReplaced ? failure('not-found') : { status: 'sent' },
  );
});

async function replacePine(box) {
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  box.declare('pine', task('exec'));
}

test('a send that was paused while its recipient was replaced fails, and leaves nothing', async () => {
  const box = office();
  await box.upOnce();
  const trap = { at: '^link .*inbox', action: 'SIGSTOP' };
  const sender = box.start(['message', 'send', 'pine', '--as', 'oak', '-m', ORDER], { trap });
  const { pid } = await caught(sender);
  await replacePine(box);
  signal(pid, 'SIGCONT');
  expect(await sender.done).toMatchObject({ code: 1, stderr: expect.stringContaining('Nothing was sent') });
  expect(await box.list('pine')).toEqual([]);
});

test('a wait for a reply ends although it never saw the seat empty', async () => {
  const box = office();
  await box.upOnce();
  const trap = { at: '^readdir .*oak/resources/inbox', action: 'SIGSTOP' };
  const sender = box.start(['message', 'send', 'pine', '--as', 'oak', '-m', ORDER, '--wait'], { trap });
  const { pid } = await caught(sender);
  expect(box.namesIn(box.inbox('pine'))).toContainEqual(expect.stringMatching(NAME));
  await replacePine(box);
  signal(pid, 'SIGCONT');
  expect(await sender.done).toMatchObject({ code: 1, stderr: expect.stringContaining('another agent') });
});

const CHANGES = '^(mkdir|rename|link|unlink|rm|writeFile) .*(/pine|/departures)';

/** Puts the seat and the runtime state back as they are now, in place, since a stamp is bound to its folder. */
async function checkpoint(box) {
  await box.sh('cp -a catalog saved');
  return () =>
    box.sh(
      'cd catalog; rm -rf agents .tenure/txn .tenure/departures .tenure/writer.lock; cp -a ../saved/. .',
    );
}

test('a kill at any step of an unpublish leaves the files with the old agent, and never with a new one', async () => {
  const box = await retired();
  const restore = await checkpoint(box);
  const words = ['agent', 'unpublish', 'dev3.pine', '--expect-sha256', box.digest('pine')];
  await atEveryStep(4, async (nth) => {
    await restore();
    const handle = box.start(words, { trap: { at: CHANGES, nth, action: 'SIGKILL' } });
    await handle.done;
    const hasGone = !fs.existsSync(box.seat('pine', 'agent.kdl'));
    box.declare('pine', task('exec'));
    const { text } = await box.ok(['context', 'read', 'pine']);
    expect(text, handle.trapped()?.label).toBe(hasGone ? '' : 'half done\n');
    if (hasGone) expectAllPutAway(box);
    return handle.trapped();
  });
});

test.each(['publish', 'an editor'])(
  'a kill at any step after %s loses nothing, and passes nothing on',
  async (road) => {
    const box = await unpublished();
    if (road !== 'publish') box.declare('pine', task('exec'));
    const restore = await checkpoint(box);
    const words = road === 'publish' ? PUBLISH : ['message', 'ls', 'pine'];
    await atEveryStep(15, async (nth) => {
      await restore();
      const handle = box.start(words, { input: SUCCESSOR, trap: { at: CHANGES, nth, action: 'SIGKILL' } });
      await handle.done;
      expireLock(box);
      await box.ok(words, { input: SUCCESSOR });
      expect(
        Object.keys(LEFT).filter((path) => fs.existsSync(box.seat('pine', path))),
        handle.trapped()?.label,
      ).toEqual([]);
      expectAllPutAway(box);
      return handle.trapped();
    });
  },
);

test.each(['link', 'rename'])(
  "a reader that was paused before its %s takes nothing of the new agent's",
  async (call) => {
    const box = await unpublished();
    box.declare('pine', task('exec'));
    const trap = { at: `^${call} \\S*resources/context/now.md `, action: 'SIGSTOP' };
    const reader = box.start(['message', 'ls', 'pine'], { trap });
    const { pid } = await caught(reader);
    await box.ok(['context', 'write', 'pine'], { input: 'mine\n' });
    await box.ok(['status', 'pine', '--set', 'dnd']);
    await box.mail('oak', 'pine');
    signal(pid, 'SIGCONT');
    expect((await reader.done).code).toBe(0);
    expect(await shown(box)).toEqual({ ...NOTHING, unread: 1, context: 'mine\n', status: 'dnd' });
    expectAllPutAway(box);
  },
);
