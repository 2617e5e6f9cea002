import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { runsOnMusl } from '../../platform/own-process.js';

/** node-pty's ready-made binary needs glibc. With musl it loads, and then crashes the keeper. */
export function whyNoTerminals(): string | null {
  if (!runsOnMusl()) return null;
  const folder = dirname(createRequire(import.meta.url).resolve('node-pty/package.json'));
  const isCompiled = fs.statSync(join(folder, 'build/Release/pty.node'), { throwIfNoEntry: false });
  return isCompiled
    ? null
    : `this system has musl, as Alpine does, and node-pty's binary needs glibc; to compile one, run npx node-gyp rebuild in ${folder} and restart the supervisor`;
}
