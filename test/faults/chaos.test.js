import { expect, test } from 'vitest';
import { REPOSITORY, sandbox } from '../support/sandbox.js';

test('a few seconds of chaos break no guarantee', async () => {
  const box = sandbox();
  const args = [`${REPOSITORY}test/chaos/main.js`, '--seed', '1', '--seconds', '6'];
  const { code, stdout, stderr } = await box.spawn(process.execPath, args, { env: { TMPDIR: box.root } })
    .done;
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/ [1-9]\d* {2}trees removed\n/);
  expect(stdout).toMatch(/ [1-9]\d* {2}applies answered\n/);
  expect(stdout).toMatch(/ [1-9]\d* {2}faults\n[^]* [1-9]\d* {2}unpublishes [^]* 0 {2}violations\n/);
});
