import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, task } from '../../support/sandbox.js';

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
const REPLACE = 'arrays="replace"';

test.each(['', MERGE])(
  "merging (%s) keeps the user's rules and hooks, and takes out only what the agent added itself",
  async (how) => {
    const { render, read, save } = createScene(settings(['Read(.env)', 'both'], 'mine'));
    expect(await render(settings(['both', 'old'], 'stop'), how)).toEqual([]);
    expect(read()).toEqual(settings(['Read(.env)', 'both', 'old'], 'mine', 'stop'));
    expect(await render(settings(['new'], 'stop.sh'), how)).toEqual([]);
    expect(read()).toEqual(settings(['Read(.env)', 'both', 'new'], 'mine', 'stop.sh'));

    save(settings(['old', 'new'], 'stop.sh'));
    await render(settings(['new'], 'stop.sh'), how);
    expect(read()).toEqual(settings(['old', 'new'], 'stop.sh'));
  },
);

test('an entry stays for as long as another agent wants it', async () => {
  const { render, read } = createScene();
  await render({ deny: ['shared'] }, MERGE);
  await render({ deny: ['shared', 'oak'] }, MERGE, 'oak');
  await render({ deny: [] }, MERGE);
  expect(read()).toEqual({ deny: ['shared', 'oak'] });
  await render({ deny: ['oak'] }, MERGE, 'oak');
  expect(read()).toEqual({ deny: ['oak'] });
});

test("an array that is all the agent's own follows the spec's order", async () => {
  const { render, read } = createScene({ other: 1 });
  await render({ args: ['-y', 'server'] });
  await render({ args: ['--quiet', '-y', 'server', '-y'] });
  expect(read()).toEqual({ other: 1, args: ['--quiet', '-y', 'server', '-y'] });
});

test.each([
  [{ a: { b: ['mine'] } }, { a: null }],
  [{ a: 'mine' }, { a: ['ours'] }],
  [{ a: ['mine'] }, { a: { b: 1 } }],
])('a merge that would drop what is in %j holds the launch', async (before, patch) => {
  const { box, render, read } = createScene(before);
  await expect(render(patch)).rejects.toThrow(/render-error: .*would drop 1 value/);
  expect([read(), (await box.json(['validate'])).exit]).toEqual([before, 1]);
});

test('file keeps a copy of what someone else wrote, and none of its own earlier text', async () => {
  const { box } = createScene({ deny: ['mine'] });
  const notes = async (text) => {
    box.declare('pine', task('exec'), 'workspace "../../../../work"', `render { file "s.json" "${text}" }`);
    return (await box.ok(['up', '--materialize-only'])).changes.filter(({ type }) => type === 'note');
  };
  const [{ message }] = await notes('one');
  expect(box.read(/as it was is (.*)/.exec(message)[1])).toBe('{"deny":["mine"]}');
  expect([await notes('two'), box.read('work/s.json')]).toEqual([[], 'two']);
});

test.each([
  [settings(['Read(.env)'], 'mine'), settings(['ours'], 'stop'), REPLACE, 'permissions.deny, hooks.Stop'],
  [{ a: { b: ['mine'] } }, { a: null }, REPLACE, 'a.b'],
  [{ a: 'mine' }, { a: ['ours'] }, REPLACE, 'a'],
  [{ a: ['mine'] }, { a: { b: 1 } }, REPLACE, 'a'],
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
  const { render, save } = createScene({ deny: ['kept'] });
  expect(await render({ model: 'ours', deny: ['kept', 'one'] }, REPLACE)).toEqual([]);
  expect(await render({ deny: ['kept', 'two'] }, REPLACE)).toEqual([]);
  save({ deny: ['kept', 'two', 'mine'] });
  expect(await render({ deny: ['kept', 'three'] }, REPLACE)).toEqual([
    expect.stringContaining('dropped 1 value of'),
  ]);
});

test("a scalar of the user's is copied before it is set, and the spec's own is not", async () => {
  const before = { env: { API_KEY: 'only-copy' } };
  const { box, render, read, save } = createScene(before);
  const [warning] = await render({ env: { API_KEY: 'team' } });
  expect(warning).toMatch(/dropped 1 value .* under env.API_KEY;/);
  expect(warning).not.toContain('only-copy');
  expect(box.read(/as it was is (.*)/.exec(warning)[1])).toBe(JSON.stringify(before));

  save({ ...read(), theme: 'dark' });
  expect(await render({ env: { API_KEY: 'next' } })).toEqual([]);
  expect(read()).toEqual({ env: { API_KEY: 'next' }, theme: 'dark' });
  expect(fs.readdirSync(box.hostPath('replaced', 'pine'))).toHaveLength(1);
});

const THEIRS = ['-y', 'srv@1', '--port', '1'];
const OURS = ['server.js', '--port', '2'];
const ARGUMENTS_HELD = /render-error: .*arguments cannot be merged.*arrays=\\?"replace/;

test.each(['args', 'argv', 'command', 'cmd', 'Entrypoint', 'runtimeArgs'])(
  "the user's %s hold the launch, unless the spec says to replace them",
  async (key) => {
    const before = { s: { type: 'mine', [key]: THEIRS } };
    const patch = { s: { type: 'ours', [key]: OURS } };
    const { render, read } = createScene(before);
    await expect(render(patch)).rejects.toThrow(ARGUMENTS_HELD);
    expect(read()).toEqual(before);
    expect([await render(patch, REPLACE), read()]).toEqual([[expect.stringContaining('as it was')], patch]);
  },
);

test.each([
  [{ commands: THEIRS }, { commands: OURS }, { commands: [...THEIRS, 'server.js', '2'] }],
  [{ args: OURS }, { args: OURS }, { args: OURS }],
  [{ args: [] }, { args: OURS }, { args: OURS }],
])('%j is no obstacle to %j', async (before, patch, after) => {
  const { render, read } = createScene(before);
  expect([await render(patch), read()]).toEqual([[], after]);
});

test("render's own arguments are updated, repeats included, until the user takes one out", async () => {
  const { render, read, save } = createScene({ theme: 'dark' });
  for (const args of [['-e', 'A'], ['-e', 'A', '-e', 'B'], [], ['-e', 'B', '--yes']])
    expect([await render({ args }), read()]).toEqual([[], { theme: 'dark', args }]);
  save({ args: ['-e', 'B'] });
  await expect(render({ args: ['-e', 'B', '--yes'] })).rejects.toThrow(ARGUMENTS_HELD);
});

test.each([
  ['oak', false],
  ['oak', true],
  ['pine', true],
])("%s takes over an unpublished agent's entries, once; gc ran between: %s", async (identity, collects) => {
  const { box, render, read, save } = createScene({ allow: ['mine'] });
  await render({ args: THEIRS, allow: ['Read'] });
  await box.upOnce();
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  if (collects) await box.ok(['gc', 'apply', '--grace', '0', '--kind', 'log']);
  const patch = { args: OURS, allow: ['Glob'] };
  expect([await render(patch, '', identity), read()]).toEqual([[], { args: OURS, allow: ['mine', 'Glob'] }]);
  save({ args: OURS, allow: ['Read', 'Glob'] });
  await render(patch, '', identity);
  expect(read().allow).toEqual(['Read', 'Glob']);
});

test('the entries of an agent that is only retired pass to no other', async () => {
  const { box, render, read } = createScene({});
  await render({ allow: ['Read'] });
  await box.upOnce();
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  await render({ allow: ['Glob'] }, '', 'oak');
  expect(read().allow).toEqual(['Read', 'Glob']);
});

test('two agents share a list of arguments only if it is the same', async () => {
  const { render } = createScene({});
  await render({ args: OURS });
  await render({ args: OURS }, '', 'oak');
  await expect(render({ args: [...OURS, '-v'] }, '', 'oak')).rejects.toThrow('render-owner-conflict');
});

test('if the copy cannot be kept, nothing is dropped', async () => {
  const { box, render, read } = createScene({ deny: ['mine'] });
  await render({});
  box.write(box.hostPath('replaced'), 'in the way');
  await expect(render({ deny: [] }, REPLACE)).rejects.toThrow(
    /render-error: render failed and changed nothing/,
  );
  expect(read()).toEqual({ deny: ['mine'] });
});

test('arrays takes only its two values', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'render { json-upsert "a" "{}" arrays="append" }');
  expect((await box.json(['validate'])).issues[0].message).toContain('write "merge" or "replace"');
});
