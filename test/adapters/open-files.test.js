import fs from 'node:fs';
import { expect, test } from 'vitest';
import { codex } from '../../src/adapters/codex/codex.js';
import { sandbox } from '../support/sandbox.js';

test('a transcript that Codex only reads is not its conversation', () => {
  const box = sandbox();
  const [read, written] = ['1', '2'].map((digit) => `${digit.repeat(8)}-0000-0000-0000-000000000000`);
  const open = (id, flags) => fs.openSync(box.write(`sessions/rollout-today-${id}.jsonl`, '{}\n'), flags);
  const descriptors = [open(read, 'r'), open(written, 'a')];
  const found = codex.conversationsOf({ pid: process.pid }, box.root);
  for (const fd of descriptors) fs.closeSync(fd);
  expect(found.map(({ id }) => id)).toEqual([written]);
});
