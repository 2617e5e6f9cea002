import { expect, test } from 'vitest';
import { PipeReader, WritingEnd } from '../../src/runtime/exec/pipes.js';
import { sandbox } from '../support/sandbox.js';

test('a task that floods its pipe leaves the keeper time for others, and loses nothing', async () => {
  const box = sandbox();
  await box.sh('mkfifo pipe');
  const end = new WritingEnd(box.path('pipe'));
  let [bytes, readsInTurn, most] = [0, 0, 0];
  const write = ({ length }) => {
    bytes += length;
    most = Math.max(most, (readsInTurn += 1));
    setImmediate(() => (readsInTurn = 0));
    // As long as a small log takes to rotate, in which the pipe fills again.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  };
  const reader = new PipeReader(box.path('pipe'), { write });
  await box.sh('head -c 4000000 /dev/zero > pipe');
  end.close();
  await reader.ended;

  expect(bytes).toBe(4_000_000);
  expect(most).toBeLessThan(8);
});
