import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DIST, ROOT } from './inputs.js';

// The tasks end by themselves, should the build be interrupted.
const SPEC = `agent "sample" {
  host "build"
  env { GREETING "ready" }
  restart { attempts 3; interval "1m" }
  command "echo $GREETING; exec sleep 60"
  exec "side" { argv "sleep" "60" }
}
`;

const LESSONS = [
  ['agent', 'publish', '--spec', '-', '--expect-absent'],
  ['up', '--once'],
  ['peek', 'sample', '--wait', 'ready'],
  ['tasks', '--json'],
  ['ls'],
  ['agent', 'retire', 'sample', '--unpublish', '--json'],
];

/** Takes an agent through its life, so that each program's cache holds the code that it really runs. */
export async function trainCodeCaches() {
  const catalog = fs.mkdtempSync(join(tmpdir(), 'tenure-build-'));
  const trainer = join(ROOT, 'scripts/build/trainer.cjs');
  const tenure = (words) =>
    execFileSync(process.execPath, ['--require', trainer, join(DIST, 'tenure.cjs'), ...words], {
      env: { PATH: process.env.PATH, CATALOG: catalog, TENURE_HOST: 'build' },
      input: words.includes('-') ? SPEC : undefined,
      stdio: 'pipe',
    });
  try {
    LESSONS.forEach(tenure);
    // The keepers save theirs as they exit.
    const countCaches = () => fs.readdirSync(DIST).filter((name) => name.endsWith('.cache')).length;
    for (let tries = 0; tries < 500 && countCaches() < 3; tries += 1) await delay(20);
  } catch (error) {
    // A build sandbox may have no terminals or no prlimit. The programs work without a cache.
    console.warn(`The code cache is incomplete, so tenure will start more slowly: ${error.message}`);
  } finally {
    fs.rmSync(catalog, { recursive: true, force: true });
  }
}
