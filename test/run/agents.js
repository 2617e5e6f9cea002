// Runs test/agents, or with --browser test/browser, on the real programs, with no network but loopback.
import { ROOT } from '../../scripts/build/inputs.js';
import { exitLike, runOffline } from './offline.js';
import { installAgents, installPrograms } from './real-agents.js';

const isBrowser = process.argv[2] === '--browser';
const words = ['--mode', isBrowser ? 'browser' : 'agents', ...process.argv.slice(isBrowser ? 3 : 2)];

exitLike(
  runOffline(['node_modules/.bin/vitest', 'run', ...words], {
    cwd: ROOT,
    // Codex refuses a home under /tmp, and its sandbox may write there.
    env: {
      ...process.env,
      REAL_AGENTS: isBrowser ? installAgents() : installPrograms(),
      TMPDIR: '/var/tmp',
    },
    stdio: 'inherit',
  }),
);
