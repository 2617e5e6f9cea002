import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, task } from '../support/sandbox.js';

const hook = (command) => ({ hooks: [{ type: 'command', command }] });
const settings = (deny, ...commands) => ({ permissions: { deny }, hooks: { Stop: commands.map(hook) } });

function createScene(before) {
  const box = sandbox();
  box.write('work/README', '');
  const save = (value) => box.write('work/s.json', JSON.stringify(value));
  if (before) save(before);
  return {
    box,
    save,
    read: () => JSON.parse(box.read('work/s.json')),
    /** Gives the warnings. */
    async render(patch, property = '', identity = 'pine') {
      const directive = `json-upsert "s.json" ${property} { content #"${JSON.stringify(patch)}"#; }`;
      box.declare(identity, task('exec'), `workspace "${box.path('work')}"`, `render { ${directive} }`);
      const { changes } = await box.ok(['up', '--materialize-only']);
      return changes.filter(({ type }) => type === 'note').map(({ message }) => message);
    },
  };
}

const MERGE = 'arrays="merge"';

test("merging keeps the user's rules and hooks, and takes out only what the agent added itself", async () => {
  const { render, read, save } = createScene(settings(['Read(.env)', 'both'], 'mine'));
  expect(await render(settings(['both', 'old'], 'stop'), MERGE)).toEqual([]);
  expect(read()).toEqual(settings(['Read(.env)', 'both', 'old'], 'mine', 'stop'));
  expect(await render(settings(['new'], 'stop.sh'), MERGE)).toEqual([]);
  expect(read()).toEqual(settings(['Read(.env)', 'both', 'new'], 'mine', 'stop.sh'));

  save(settings(['old', 'new'], 'stop.sh'));
  await render(settings(['new'], 'stop.sh'), MERGE);
  expect(read()).toEqual(settings(['old', 'new'], 'stop.sh'));
});

test('an entry stays for as long as another agent wants it', async () => {
  const { render, read } = createScene();
  await render({ deny: ['shared'] }, MERGE);
  await render({ deny: ['shared', 'oak'] }, MERGE, 'oak');
  await render({ deny: [] }, MERGE);
  expect(read()).toEqual({ deny: ['shared', 'oak'] });
  await render({ deny: ['oak'] }, MERGE, 'oak');
  expect(read()).toEqual({ deny: ['oak'] });
});

test.each([
  [settings(['Read(.env)'], 'mine'), settings(['ours'], 'stop'), '', 'permissions.deny, hooks.Stop'],
  [{ a: { b: ['mine'] } }, { a: null }, MERGE, 'a.b'],
  [{ a: 'mine' }, { a: ['ours'] }, MERGE, 'a'],
  [{ a: ['mine'] }, { a: { b: 1 } }, 'arrays="replace"', 'a'],
])('replacing in %j warns, and keeps a copy', async (before, patch, property, keys) => {
  const { box, render, read } = createScene(before);
  const [warning, ...others] = await render(patch, property);
  expect([read(), others]).toEqual([patch, []]);
  expect(warning).toContain(`under ${keys};`);
  const [, copy] = /as it was is ([^;]+)/.exec(warning);
  expect([box.read(copy), fs.statSync(copy).mode & 0o777]).toEqual([JSON.stringify(before), 0o600]);

  const dropped = async () =>
    (await box.json(['doctor'])).findings.filter(({ code }) => code === 'dropped-entries');
  const [finding] = await dropped();
  expect(finding).toMatchObject({ agent: 'dev3.pine', message: expect.stringContaining(copy) });
  await box.sh(finding.fix);
  expect(await dropped()).toEqual([]);
});

test("replacing the agent's own entries is silent, until the user adds one", async () => {
  const { render, save } = createScene({ model: 'mine', deny: ['kept'] });
  expect(await render({ model: 'ours', deny: ['kept', 'one'] })).toEqual([]);
  expect(await render({ deny: ['kept', 'two'] })).toEqual([]);
  save({ deny: ['kept', 'two', 'mine'] });
  expect(await render({ deny: ['kept', 'three'] })).toEqual([expect.stringContaining('dropped 1 value of')]);
});

test('if the copy cannot be kept, nothing is dropped', async () => {
  const { box, render, read } = createScene({ deny: ['mine'] });
  await render({});
  box.write(box.hostPath('replaced'), 'in the way');
  await expect(render({ deny: [] })).rejects.toThrow(/render-error: render failed and changed nothing/);
  expect(read()).toEqual({ deny: ['mine'] });
});

test('arrays takes only its two values', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'render { json-upsert "a" "{}" arrays="append" }');
  expect((await box.json(['validate'])).issues[0].message).toContain('write "merge" or "replace"');
});
