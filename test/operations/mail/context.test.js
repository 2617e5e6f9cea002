import fs from 'node:fs';
import { expect, test } from 'vitest';
import { failure } from '../../support/scenes.js';
import { NAME, office } from './support.js';

const env = { ST_AGENT: 'dev3.pine' };

test('context is written whole, keeps its last version, and is not erased by empty input', async () => {
  const box = office();
  const path = (name) => box.seat('pine', 'resources/context', name);
  expect(await box.sh('tenure context read pine')).toBe('');
  await box.ok(['context', 'write'], { env, input: 'first' });
  expect(await box.run(['context', 'write', 'pine'], { input: 'sécond \n\n' })).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('10 bytes'),
  });
  expect(await box.json(['context', 'write'], { env, input: '' })).toMatchObject(failure('usage', 2));
  expect([box.read(path('now.md')), box.read(path('now.previous.md'))]).toEqual(['sécond \n\n', 'first']);
  expect(await box.json(['context', 'read', 'elm'])).toMatchObject(failure('not-found'));

  for (const [ageS, text] of [
    [10, 'sécond \n\n'],
    [1000, ''],
    [-1000, ''],
  ]) {
    fs.utimesSync(path('now.md'), 1, Date.now() / 1000 - ageS);
    expect(await box.sh('tenure context read pine --fresh-within 500')).toBe(text);
  }
  expect(await box.json(['context', 'read', 'pine', '--fresh-within', '5', '--full'])).toMatchObject(
    failure('usage', 2),
  );
});

test('decisions are one line each, and --full gives both', async () => {
  const box = office();
  await box.ok(['context', 'write'], { env, input: 'now \n\n' });
  expect(await box.sh('tenure context read pine --full')).toBe('now\n');
  const { filename } = await box.ok(
    ['context', 'append', '--decision', ' use a.. ', '--why', '-b is slow.'],
    { env },
  );
  const line = box.read(box.seat('pine', 'resources/context/decisions', filename));
  expect(line).toMatch(/^- \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ use a\.\. why: -b is slow\.\n$/);
  box.write(box.seat('pine', 'resources/context/decisions/by-hand.md'), 'mine\n\n');
  box.write(box.seat('pine', 'resources/context/decisions/empty.md'), '');
  expect(await box.sh('tenure context read pine --decisions')).toBe(`${line}mine\n`);
  expect(await box.sh('tenure context read pine --decisions --full')).toBe(
    `now\n# decisions/\n${line}mine\n`,
  );
  for (const why of ['a\nb', ' '])
    expect(await box.json(['context', 'append', '--decision', 'd', '--why', why], { env })).toMatchObject(
      failure('usage', 2),
    );
});

test('a context that cannot be read is an error, and a warning under the name st2', async () => {
  const box = office();
  fs.mkdirSync(box.seat('pine', 'resources/context/now.md'), { recursive: true });
  expect(await box.json(['context', 'read', 'pine'])).toMatchObject(failure('io'));
  expect(await box.st2(['context', 'read', 'pine'])).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('now.md'),
  });
});

test('a link is added, listed, read and removed', async () => {
  const box = office();
  const flags = ['--relation', 'output', '--tag', 'a,b', '--title', 'The PR', '--body-stdin'];
  const { filename } = await box.ok(['resource', 'add', 'https://example.invalid/1', ...flags], {
    env,
    input: 'note',
  });
  expect(filename).toMatch(NAME);
  expect(box.read(box.seat('pine', 'resources/links', filename))).toBe(
    '---\nurl: https://example.invalid/1\ntitle: The PR\ntags: a, b\nrelation: output\n---\nnote\n',
  );
  expect(
    await box.sh(
      `st2 resource ls pine; st2 resource read pine ${filename}; st2 resource remove ${filename}`,
      { env },
    ),
  ).toBe(
    `# 1 resource for pine\n${filename}  https://example.invalid/1  The PR\n` +
      'url:      https://example.invalid/1\ntitle:    The PR\ntags:     a, b\nrelation: output\n\nnote\nremoved\n',
  );
  expect(await box.json(['resource', 'remove', 'pine', filename])).toMatchObject(failure('not-found'));
  expect(await box.json(['resource', 'add', 'example.invalid'], { env })).toMatchObject(failure('usage', 2));
});
