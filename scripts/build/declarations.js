import fs from 'node:fs';
import { execa } from 'execa';
import { ROOT, TYPES } from './inputs.js';

/** The folder appears whole, so that one which exists needs no second build. */
export async function buildDeclarations() {
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck'];
  const staged = `${TYPES}.new`;
  await execa('tsc', [...flags, '--outDir', staged], { cwd: ROOT, preferLocal: true, stdio: 'inherit' });
  fs.renameSync(staged, TYPES);
}
