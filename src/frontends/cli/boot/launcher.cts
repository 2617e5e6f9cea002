// The file that Node runs. It starts a bundle, from V8's code cache if this same Node has written one.
import fs = require('node:fs');
import url = require('node:url');
import type v8 = require('node:v8');
import vm = require('node:vm');
import CodeCache = require('./code-cache.cjs');

declare const BUNDLE_NAME: string;

type Bundle = (load: NodeJS.Require, moduleUrl: string, cacheCodeOf: (job: string) => void) => void;

/**
 * V8's optimising compiler costs a process up to 9 MiB, which one that mostly waits never earns back. Cached code holds
 * only under the flags that it was saved under: so Node's slowest modules are loaded before this, and the bundle after.
 */
function turnOptimiserOff(): void {
  const load = require;
  load('node:child_process');
  (load('node:v8') as typeof v8).setFlagsFromString('--no-opt');
}

const filename = `${__dirname}/${BUNDLE_NAME}.js`;
// V8 unpacks all of a cache at once, so each command has its own.
const command = /^[a-z]{1,20}$/.exec(process.argv[2] ?? '')?.[0] ?? 'any';
const endsSoon = process.argv.some((word) => /^--(once|dry-run|materialize-only)$/.test(word));
const isSupervisor =
  (command === 'up' && !endsSoon) || process.argv.slice(2).join(' ') === 'cluster-node supervise';
if (isSupervisor || BUNDLE_NAME.startsWith('exec-keeper')) turnOptimiserOff();
const cache = new CodeCache(__dirname, BUNDLE_NAME, isSupervisor ? 'supervisor' : command);
const script = new vm.Script(fs.readFileSync(filename, 'latin1'), { filename, cachedData: cache.read() });
(script.runInThisContext() as Bundle)(require, url.pathToFileURL(filename).href, (job) =>
  cache.learn(job, script),
);
