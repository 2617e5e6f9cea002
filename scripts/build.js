import fs from 'node:fs';
import { buildBundles } from './build/bundles.js';
import { buildDeclarations } from './build/declarations.js';
import { DIST, markBuilt } from './build/inputs.js';

fs.rmSync(DIST, { recursive: true, force: true });
fs.mkdirSync(DIST);
await Promise.all([buildDeclarations(), buildBundles()]);
markBuilt();
