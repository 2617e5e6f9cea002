import fs from 'node:fs';
import { expect, test } from 'vitest';
import { CLI } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';
import { running } from './support/rig.js';

test('a transcript that is larger than the heap is printed whole, and refused as one result', async () => {
  const box = await running('claude');
  await box.answer('pine', 'hello');
  const { path } = await box.ok(['transcript', 'pine']);
  await box.ok(['stop', 'pine']);
  const lines = fs.readFileSync(path, 'utf8').trim().split('\n').map(JSON.parse);
  const said = lines.findLast(({ type }) => type === 'assistant');
  let parentUuid = lines.findLast(({ uuid }) => uuid)?.uuid;
  for (let nth = 0; nth < 400; nth += 1) {
    const message = {
      ...said.message,
      id: `more-${nth}`,
      content: [{ type: 'text', text: `MORE ${'x'.repeat(250_000)}` }],
    };
    fs.appendFileSync(
      path,
      `${JSON.stringify({ ...said, parentUuid, uuid: (parentUuid = `more-${nth}`), message })}\n`,
    );
  }
  const printed = await box.sh(
    `'${process.execPath}' --max-old-space-size=48 '${CLI}' transcript pine | grep -c MORE`,
  );
  expect(printed).toBe('400\n');
  const follower = box.start(['transcript', 'pine', '-f']);
  follower.child.stdout.once('data', () => follower.stop('SIGINT'));
  expect((await follower.done).stdout.length).toBeLessThan(50_000_000);
  expect(await box.json(['transcript', 'pine'])).toMatchObject(failure('too-large'));
});

test('a turn in which megabytes are added to the transcript at once still gets its outcome', async () => {
  const box = await running('claude');
  await box.answer('pine', 'hello');
  const { path } = await box.ok(['transcript', 'pine']);
  const { promptId } = await box.prompt('pine', 'ASK touch made');
  const { dialog } = await box.reach('pine', 'blocked');
  const filler = JSON.stringify({ type: 'progress', sessionId: 'any', data: 'x'.repeat(1000) });
  fs.appendFileSync(path, `${filler}\n`.repeat(10_000));
  await box.ok(['answer', 'pine', 'allow', '--dialog', dialog.id]);
  expect(await box.ok(['wait', 'pine', '--prompt', promptId])).toMatchObject({ status: 'done' });
  expect((await box.ok(['usage', 'pine'])).usage).toMatchObject([{ unknown: null }]);
});
