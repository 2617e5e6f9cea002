import fs from 'node:fs';
import { expect, test } from 'vitest';
import { linesOf } from '../../src/adapters/transcript-file.js';
import { sandbox } from '../support/sandbox.js';

test('an endless line is refused at the limit, after the lines before it', () => {
  const path = sandbox().write('transcript.jsonl', '{}\n');
  fs.truncateSync(path, 2 ** 30);
  const lines = linesOf(path);
  expect(String(lines.next().value)).toBe('{}');
  expect(() => lines.next()).toThrow(
    expect.objectContaining({ code: 'unknown-transcript', message: expect.stringContaining('128 MiB') }),
  );
});
