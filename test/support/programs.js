import { spawnSync } from 'node:child_process';
import { test } from 'vitest';

/** A test that needs a program which a contributor may lack. CI installs them all, so there it always runs. */
export function testWith(...programs) {
  const isMissing = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0;
  return test.skipIf(!process.env.CI && programs.some(isMissing));
}
