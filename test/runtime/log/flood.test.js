import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TaskLog } from '../../../src/runtime/log/task-log.js';
import { sandbox } from '../../support/sandbox.js';

test('a write of any size takes a few rotations, and leaves its last lines whole and in order', () => {
  const box = sandbox();
  const path = box.path('catalog/logs/loud.log');
  const renames = vi.spyOn(fs, 'renameSync');
  onTestFinished(() => renames.mockRestore());
  const output = Array.from({ length: 100_000 }, (_, nth) => `${nth}\n`).join('');
  new TaskLog(path, 4096).write(Buffer.from(output));
  expect(renames.mock.calls.filter(([from]) => from === path).length).toBeLessThanOrEqual(4);
  const kept = box.read(`${path}.1`) + box.read(path);
  expect([kept.length > 3500, output.endsWith(`\n${kept}`)]).toEqual([true, true]);
});
