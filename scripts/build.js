import fs from 'node:fs';
import { buildBundles } from './build/bundles.js';
import { buildDeclarations } from './build/declarations.js';
import { DIST, markBuilt } from './build/inputs.js';
import { buildSchemas } from './build/schemas.js';

fs.rmSync(DIST, { recursive: true, force: true });
fs.mkdirSync(DIST);
const others = [buildBundles(), process.argv.includes('--no-types') || buildDeclarations()];
buildSchemas();
await Promise.all(others);
markBuilt();
