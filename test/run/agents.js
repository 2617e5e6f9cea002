// Runs test/agents on the real programs, in a network namespace that has nothing but loopback.
import { ROOT } from '../../scripts/build/inputs.js';
import { exitLike, runOffline } from './offline.js';
import { installPrograms } from './real-agents.js';

exitLike(
  runOffline(['node_modules/.bin/vitest', 'run', '--mode', 'agents', ...process.argv.slice(2)], {
    cwd: ROOT,
    // Codex refuses a home under /tmp, and its sandbox may write there.
    env: {
      ...process.env,
      REAL_AGENTS: installPrograms(),
      TMPDIR: '/var/tmp',
    },
    stdio: 'inherit',
  }),
);
