// Installs and builds whatever is missing, so that each npm script works on a fresh clone.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { isBuilt, ROOT, TYPES } from './build/inputs.js';

const run = (file, ...args) => execFileSync(file, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });

const { dependencies, devDependencies } = JSON.parse(fs.readFileSync(join(ROOT, 'package.json'), 'utf8'));
const isInstalled = (name) => fs.existsSync(join(ROOT, 'node_modules', name, 'package.json'));

// During `npm install --global <git URL>`, npm passes its own flags down to this install.
const HERE = ['--global=false', '--location=project', '--dry-run=false', `--prefix=${ROOT}`];

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled))
  run('npm', 'ci', '--include=dev', '--ignore-scripts', ...HERE);

// The declarations take half of a build's time, and a test that needs them packs the package, which runs this again.
const flags = process.argv.includes('--no-types') ? ['--no-types'] : [];
if (!isBuilt()) run(process.execPath, 'scripts/build.js', ...flags);
else if (flags.length === 0 && !fs.existsSync(TYPES))
  await (await import('./build/declarations.js')).buildDeclarations();
