// Starts the walk in a network namespace that has nothing but loopback.
import { fileURLToPath } from 'node:url';
import { exitLike, runOffline } from '../../run/offline.js';
import { installPrograms } from '../../run/real-agents.js';
import { readOptions } from './options.js';

const options = readOptions();
exitLike(
  runOffline([process.execPath, fileURLToPath(new URL('run.js', import.meta.url)), JSON.stringify(options)], {
    // Codex refuses a home under /tmp. Nothing else is passed on, so no real key or agent's name gets in.
    env: { PATH: process.env.PATH, REAL_AGENTS: installPrograms(), TMPDIR: '/var/tmp' },
    stdio: ['ignore', 'inherit', 'inherit'],
  }),
);
