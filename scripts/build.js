import fs from 'node:fs';
import { buildBundles } from './build/bundles.js';
import { trainCodeCaches } from './build/code-cache.js';
import { buildDeclarations } from './build/declarations.js';
import { DIST, markBuilt } from './build/inputs.js';
import { buildSchemas } from './build/schemas.js';

fs.rmSync(DIST, { recursive: true, force: true });
fs.mkdirSync(DIST);
const others = [buildDeclarations(), buildBundles()];
buildSchemas();
await Promise.all(others);
await trainCodeCaches();
markBuilt();
