// 4ce1cd2 left no list of an unpublished agent's files, only a receipt.
import { beforeAll, expect, test } from 'vitest';
import { sandbox, task } from '../support/sandbox.js';
import { buildRelease } from './releases.js';

let cli;
beforeAll(() => void (cli = `${buildRelease('4ce1cd2')}/tenure.cjs`), 600_000);

test.each([
  ['is written by hand, and starts empty', false],
  ['was launched by that release, and keeps what it has been working with', true],
])('the successor of an agent that 4ce1cd2 unpublished %s', async (_, wasLaunched) => {
  const box = sandbox();
  const old = async (line, input) => {
    const { code, stderr } = await box.run(line.split(' '), { cli, input });
    expect(code, stderr).toBe(0);
  };
  box.declare('pine', task('exec'));
  await old('up --once');
  await old('message send pine --as ada -m old');
  await old('context write pine', 'half done');
  await old('agent retire pine --unpublish');
  box.declare('pine', task('exec'));
  await old('message send pine --as ada -m new');
  if (wasLaunched) await old('up --once');

  await box.upOnce();
  const { messages } = await box.ok(['message', 'ls', 'pine', '--include-body']);
  expect(messages.map(({ body }) => body)).toEqual(wasLaunched ? ['old\n', 'new\n'] : ['new\n']);
  expect((await box.ok(['context', 'read', 'pine'])).text).toBe(wasLaunched ? 'half done' : '');
  expect(await box.sh(`find '${box.seat('pine')}' -name now.md -exec cat {} +`)).toBe('half done');
});
