import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSite, problemsOf, put, render } from './support.js';

const upsert = (json) => `json-upsert "f" #"${json}"#`;
const replace = (json) => `${upsert(json)} arrays="replace"`;
const merge = (json) => `${upsert(json)} arrays="merge"`;

test.each([
  ['file "f" "a"', 'file "f" "b"'],
  ['file "f" "$WHO"', 'file "./f" "$WHO"'],
  ['file "f" "a"', 'ensure-line "f" "b"'],
  ['file "f" "{}"', upsert('{"a": 1}')],
  ['ensure-line "f" "a"', upsert('{"a": 1}')],
  [upsert('{"a": {"b": 1}}'), upsert('{"a": {"b": 2}}')],
  [replace('{"a": [1]}'), replace('{"a": [1, 2]}')],
  [upsert('{"a": {}}'), upsert('{"a": 1}')],
  [replace('{"a": [1]}'), merge('{"a": [2]}')],
  [merge('{"a": [1]}'), merge('{"a": {"b": 1}}')],
])('%s and %s hold both agents', async (first, second) => {
  const { subject, at } = createSite();
  const pine = subject(first, { env: { WHO: 'pine' } });
  const oak = subject(second, { identity: 'oak', env: { WHO: 'oak' } });
  const conflict = (ids) => [
    expect.stringContaining(`render-owner-conflict: ${ids} want different content at ${at('f')};`),
  ];
  expect(await problemsOf(pine, [oak])).toEqual(conflict('dev3.pine and dev3.oak'));
  expect(await problemsOf(oak, [pine])).toEqual(conflict('dev3.oak and dev3.pine'));
});

test.each([
  ['file "f" "a"', 'file "g" "b"'],
  ['file "f" "same"', 'copy "source" "f"'],
  ['ensure-line "f" "a"', 'ensure-line "f" "b"'],
  ['file "f" "a\\nb\\n"', 'ensure-line "f" "b"'],
  [upsert('{"a": {"b": 1}, "c": [1]}'), upsert('{"c": [1], "a": {"d": 2}}')],
  [merge('{"a": [1]}'), merge('{"a": [2]}')],
  [upsert('{"a": [1, 2]}'), merge('{"a": [2]}')],
])('%s and %s go together, and settle', async (first, second) => {
  const { subject, catalog } = createSite();
  put(join(catalog, 'source'), 'same');
  const both = [subject(first), subject(second, { identity: 'oak' })];
  for (const each of both) await render(each, both);
  for (const each of both) expect((await render(each, both)).written).toEqual([]);
});

test('one file is found under other names: a linked or an enclosing workspace', async () => {
  const { subject, root, workspace } = createSite();
  fs.symlinkSync(workspace, join(root, 'alias'));
  const others = [
    subject('file "f" "b"', { identity: 'oak', folder: join(root, 'alias') }),
    subject('file "work/f" "c"', { identity: 'elm', folder: root }),
  ];
  expect(await problemsOf(subject('file "f" "a"'), others)).toEqual([
    expect.stringContaining('dev3.pine and dev3.oak and dev3.elm want'),
  ]);
});

test('a file that already holds our bytes is still in conflict', async () => {
  const { subject, at } = createSite();
  put(at('f'), 'a');
  expect(
    await problemsOf(subject('file "f" "a"'), [subject('file "f" "b"', { identity: 'oak' })]),
  ).toHaveLength(1);
});

test("another agent's fault matters only at a shared path", async () => {
  const { subject, at } = createSite();
  const others = [
    subject('copy "gone" "g"; file "$ST_HOOKS" ""', { identity: 'oak' }),
    subject('file "f" "b"', { identity: 'elm', folder: at('gone') }),
  ];
  expect(await problemsOf(subject('file "f" "a"'), others)).toEqual([]);
  expect(await problemsOf(subject('file "g" "a"'), others)).toEqual([
    expect.stringContaining('dev3.oak (whose own render fails)'),
  ]);
});

test('a source that changes during a pass makes no conflict, and one that parts from the others does', async () => {
  const { subject, catalog, read } = createSite();
  const all = ['pine', 'oak'].map((identity) => subject('copy "source" "f"', { identity }));
  for (const text of ['one', 'two']) {
    put(join(catalog, 'source'), text);
    await render(all[0], all);
    expect(read('f')).toBe(text);
  }
  fs.rmSync(join(catalog, 'source'));
  for (const { specFolder } of all) put(join(specFolder, 'source'), specFolder);
  expect(await problemsOf(all[1], all)).toEqual([expect.stringContaining('dev3.oak and dev3.pine want')]);
});

test.each([
  'file "$WHO" "x"',
  'file "f" "$SAME"',
  'file "f" "$WHO"',
  'ensure-line "f" "$WHO"',
  upsert('{"a": {"$WHO": 1}}'),
  merge('{"a": ["$WHO"]}'),
])('ten times the agents with %s take ten times the work', async (directive) => {
  const stringify = vi.spyOn(JSON, 'stringify');
  onTestFinished(() => stringify.mockRestore());
  const workFor = async (count) => {
    const { subject } = createSite();
    let reads = 0;
    const counting = { get: (target, key) => ((reads += 1), target[key]) };
    const all = Array.from({ length: count }, (_, index) => {
      const env = { WHO: `a${index}`, SAME: 'same' };
      return new Proxy(subject(directive, { identity: env.WHO, env }), counting);
    });
    stringify.mockClear();
    for (const each of all) await problemsOf(each, all);
    // Every comparison of two agents either reads the other's subject or writes out JSON.
    return reads + stringify.mock.calls.length;
  };
  expect(await workFor(200)).toBeLessThan(11 * (await workFor(20)));
});
