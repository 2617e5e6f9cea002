// Runs test/agents on the real Claude Code and Codex, in a network namespace that has nothing but loopback.
import fs from 'node:fs';
import { cachedFolder, npm } from '../test/support/downloads.js';
import { ROOT } from './build/inputs.js';
import { exitLike, runOffline } from './offline.js';

const PINNED = { '@anthropic-ai/claude-code': '2.1.358', '@openai/codex': '0.177.3' };

const installed = cachedFolder(`agents-${Object.values(PINNED).join('-')}`, (folder) => {
  // Claude Code's install script puts its binary in place.
  const allowScripts = Object.fromEntries(Object.keys(PINNED).map((name) => [name, true]));
  fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ dependencies: PINNED, allowScripts }));
  npm(folder, 'install');
});

exitLike(
  runOffline(['node_modules/.bin/vitest', 'run', '--mode', 'agents', ...process.argv.slice(2)], {
    cwd: ROOT,
    // Codex refuses a home under /tmp, and its sandbox may write there.
    env: { ...process.env, REAL_AGENTS: `${installed}/node_modules/.bin`, TMPDIR: '/var/tmp' },
    stdio: 'inherit',
  }),
);
