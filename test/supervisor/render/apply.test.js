import fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { TenureError } from '../../../src/base/errors.js';
import { apply, createSite, modeOf, planOf, put, render } from './support.js';

afterEach(() => vi.restoreAllMocks());

function failCalls(name, shouldFail, code = 'ENOSPC') {
  const real = fs[name];
  let calls = 0;
  vi.spyOn(fs, name).mockImplementation((...words) => {
    if (shouldFail(++calls)) throw Object.assign(new Error(`${code}: injected`), { code });
    return real(...words);
  });
}

async function planFourChanges() {
  const site = createSite();
  put(site.at('old'), 'old', 0o640);
  put(site.at('tool'), 'tool', 0o644);
  put(join(site.catalog, 'tool'), 'tool', 0o755);
  const directives = 'copy "tool" "tool"; file "old" "new"; file "x/y/new" "new"; file "last" "new"';
  return { ...site, plan: await planOf(site.subject(directives)) };
}

function expectUntouched({ workspace, read, at }) {
  expect(fs.readdirSync(workspace)).toEqual(['old', 'tool']);
  expect([read('old'), modeOf(at('old')), modeOf(at('tool'))]).toEqual(['old', 0o640, 0o644]);
}

test.each(['writeFileSync', 'renameSync'].flatMap((name) => [1, 2, 3].map((call) => [name, call])))(
  'if %s fails on call %i, the workspace is as it was',
  async (name, failing) => {
    const site = await planFourChanges();
    failCalls(name, (call) => call === failing);
    expect(() => apply(site.plan)).toThrow(/changed nothing: ENOSPC/);
    expectUntouched(site);
  },
);

test('it rolls back on a file system without hard links', async () => {
  const site = await planFourChanges();
  failCalls('linkSync', () => true, 'EPERM');
  failCalls('renameSync', (call) => call === 3);
  expect(() => apply(site.plan)).toThrow(TenureError);
  expectUntouched(site);
});

test('a file that cannot be put back is named', async () => {
  const { plan, at } = await planFourChanges();
  failCalls('renameSync', (call) => call > 1, 'EROFS');
  expect(() => apply(plan)).toThrow(`could not put back ${at('old')}`);
});

test('a reader of the old file never sees it change, and no scratch file stays', async () => {
  const { plan, at, workspace, root } = await planFourChanges();
  fs.linkSync(at('old'), join(root, 'held'));
  apply(plan);
  expect(fs.readFileSync(join(root, 'held'), 'utf8')).toBe('old');
  expect(fs.readdirSync(workspace, { recursive: true }).sort()).toEqual([
    'last',
    'old',
    'tool',
    'x',
    'x/y',
    'x/y/new',
  ]);
});

test('identical bytes are not rewritten', async () => {
  const { subject, at } = createSite();
  put(at('a'), 'same');
  fs.utimesSync(at('a'), 1, 1);
  expect((await render(subject('file "a" "same"'))).written).toEqual([]);
  expect(fs.statSync(at('a')).mtimeMs).toBe(1000);
});

test('two plans made at once for a shared file both take effect', async () => {
  const { subject, read } = createSite();
  const plans = [
    await planOf(subject('ensure-line "a" "one"')),
    await planOf(subject('ensure-line "a" "two"')),
  ];
  for (const plan of plans) apply(plan);
  expect(read('a')).toBe('one\ntwo\n');
});

test('a symlink that appears after the plan is not followed', async () => {
  const { subject, at, root } = createSite();
  const plan = await planOf(subject('file "x/a" "text"'));
  fs.symlinkSync(root, at('x'));
  expect(() => apply(plan)).toThrow(/symlink/);
  expect(fs.readdirSync(root)).toEqual(['work']);
});

test('a workspace that is removed after the plan is not made again', async () => {
  const { subject, workspace, root } = createSite();
  const plan = await planOf(subject('file "a" "text"'));
  fs.rmdirSync(workspace);
  expect(() => apply(plan)).toThrow(/does not exist/);
  expect(fs.readdirSync(root)).toEqual([]);
});
