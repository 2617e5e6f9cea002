import { join } from 'node:path';
import { execa } from 'execa';
import { DIST, ROOT } from './inputs.js';

export async function buildDeclarations() {
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck'];
  await execa('tsc', [...flags, '--outDir', join(DIST, 'types')], {
    cwd: ROOT,
    preferLocal: true,
    stdio: 'inherit',
  });
}
