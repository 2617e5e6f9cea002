import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSite, problemsOf, put, render } from './support.js';

const upsert = (json) => `json-upsert "f" #"${json}"#`;

test.each([
  ['file "f" "a"', 'file "f" "b"'],
  ['file "f" "$WHO"', 'file "./f" "$WHO"'],
  ['file "f" "a"', 'ensure-line "f" "b"'],
  ['file "f" "{}"', upsert('{"a": 1}')],
  ['ensure-line "f" "a"', upsert('{"a": 1}')],
  [upsert('{"a": {"b": 1}}'), upsert('{"a": {"b": 2}}')],
  [upsert('{"a": [1]}'), upsert('{"a": [1, 2]}')],
  [upsert('{"a": {}}'), upsert('{"a": 1}')],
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
