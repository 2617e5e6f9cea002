import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSite, planOf, problemsOf, put, render } from './support.js';

test('the workspace must be an existing folder, but only if there is something to render', async () => {
  const { subject, at } = createSite();
  put(at('file'), '');
  const problems = (folder) => problemsOf(subject('file "a" ""', { folder }));
  expect(await problems(at('gone'))).toEqual([expect.stringMatching(/^bad-path: .*does not exist/)]);
  expect(await problems(at('file'))).toEqual([expect.stringMatching(/^bad-path: .*not a folder/)]);
  expect(await render(subject('', { folder: at('gone') }))).toEqual({ written: [], warnings: [] });
});

test.each([
  ['../out', 'leaves the workspace'],
  ['a/../../work-too/out', 'leaves the workspace'],
  ['/out', 'is absolute'],
  ['', 'is a folder'],
  ['.git', 'belongs to git'],
])('a destination that expands to %j is refused', async (D, cause) => {
  const problems = await problemsOf(createSite().subject('file "$D" "x"', { env: { D } }));
  expect(problems).toEqual([expect.stringContaining(cause)]);
});

test.each([
  ['a linked folder', '../work-too', 'link/new/a'],
  ['a linked file', '../work-too/file', 'link'],
  ['a dangling link', '../work-too/missing', 'link'],
  ['a dangling link to a folder', '../missing', 'link/a'],
  ['a dangling link that climbs out of another link', 'door/../missing', 'link'],
])('no destination leaves the workspace through %s', async (_, target, destination) => {
  const { subject, at, root } = createSite();
  put(join(root, 'work-too/file'), 'theirs');
  fs.symlinkSync(join(root, 'work-too'), at('door'));
  fs.symlinkSync(target, at('link'));
  expect(await problemsOf(subject(`file "${destination}" "x"`))).toEqual([
    expect.stringMatching(/^render-error: .*leaves the workspace by a symlink/),
  ]);
});

test('symlinks within and to the workspace are followed, and stay symlinks', async () => {
  const { subject, at, read, root, workspace } = createSite();
  fs.symlinkSync(workspace, join(root, 'alias'));
  fs.symlinkSync('docs/AGENTS.md', at('CLAUDE.md'));
  const pine = subject('file "CLAUDE.md" "x"', { folder: join(root, 'alias') });
  expect((await planOf(pine)).outputs[0].path).toBe(at('docs/AGENTS.md'));
  await render(pine);
  expect([read('docs/AGENTS.md'), fs.readlinkSync(at('CLAUDE.md'))]).toEqual(['x', 'docs/AGENTS.md']);
});

test('whatever stands in the way is named', async () => {
  const { subject, at } = createSite();
  put(at('folder/file'), '');
  fs.symlinkSync('loop', at('loop'));
  fs.symlinkSync('missing/../twist', at('twist'));
  const destinations = ['folder', 'folder/file/a', 'loop', 'twist', 'both', 'both/a'];
  expect(await problemsOf(subject(destinations.map((name) => `file "${name}" ""`).join('\n')))).toEqual(
    ['is a folder', 'A file stands where', 'ELOOP', 'missing folder', 'needs it as a folder'].map((cause) =>
      expect.stringContaining(cause),
    ),
  );
});
