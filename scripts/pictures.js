// Makes docs/top.svg: `tenure top` over the real Claude Code and Codex, which talk to the tests' mock model.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './build/inputs.js';

execFileSync('npm', ['run', 'test:agents', '--', 'test/agents/top.test.js', '-t', 'a mixed fleet'], {
  cwd: ROOT,
  env: { ...process.env, TOP_PICTURE: join(ROOT, 'docs/top.svg') },
  stdio: 'inherit',
});
