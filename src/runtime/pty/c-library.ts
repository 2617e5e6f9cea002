import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { runsOnMusl } from '../../platform/own-process.js';

let problem: string | null | undefined;

/** node-pty's ready-made binary needs glibc. With musl it loads, and then crashes the keeper. */
export function whyNoTerminals(): string | null {
  if (problem !== undefined) return problem;
  if (!runsOnMusl()) return (problem = null);
  const folder = dirname(createRequire(import.meta.url).resolve('node-pty/package.json'));
  const isCompiled = fs.statSync(join(folder, 'build/Release/pty.node'), { throwIfNoEntry: false });
  return (problem = isCompiled
    ? null
    : `this system has musl, as Alpine does, and node-pty's binary needs glibc; to compile one, run npx node-gyp rebuild in ${folder} and restart the supervisor`);
}
