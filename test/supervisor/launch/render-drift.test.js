import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, task } from '../../support/sandbox.js';
import { caught } from '../../support/steps.js';

const RENDER = 'render { copy "rules" "copied"; file "note" "one" }';

async function rendered() {
  const box = sandbox();
  box.write('catalog/rules', 'old');
  box.declare('pine', RENDER, task('exec'));
  await box.upOnce();
  await box.pid('pine');
  return box;
}

test.each([
  ['a directive', (box) => box.declare('pine', RENDER.replace('one', 'two'), task('exec')), 'note', 'two'],
  ['a file that it copies', (box) => box.write('catalog/rules', 'new'), 'copied', 'new'],
])('an edit of %s of render is drift, which a roll-out applies', async (_, edit, file, text) => {
  const box = await rendered();
  edit(box);
  expect((await box.row('dev3.pine.main')).driftReason).toContain('render');
  await box.ok(['restart', '--drifted', '--settle', '1ms']);
  expect([box.read(box.seat('pine', file)), (await box.row('dev3.pine.main')).drift]).toEqual([text, false]);
});

test('a render that has only moved in its spec, or whose source was saved unchanged, is no drift', async () => {
  const box = await rendered();
  box.declare('pine', '// why', task('exec'), RENDER);
  box.write('catalog/rules', 'old');
  expect((await box.row('dev3.pine.main')).drift).toBe(false);
});

test.each([
  ['edited', (path) => fs.writeFileSync(path, 'new')],
  ['removed', (path) => fs.rmSync(path)],
])('a source that is %s between the render and the launch is drift', async (_, change) => {
  const box = sandbox();
  const source = box.write('catalog/rules', 'old');
  box.declare('pine', RENDER, task('exec'));
  const up = box.start(['up', '--once'], { trap: { at: '^rename .*/copied$', action: 'SIGSTOP' } });
  expect(await caught(up)).not.toBeNull();
  change(source);
  process.kill(up.pid, 'SIGCONT');
  expect((await up.done).code).toBe(0);
  expect(box.read(box.seat('pine', 'copied'))).toBe('old');
  expect((await box.row('dev3.pine.main')).driftReason).toContain(`${source}, which its render copies`);
});
