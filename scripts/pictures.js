// Makes the README's pictures, of the real Claude Code and Codex, which talk to the tests' mock model.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './build/inputs.js';

const env = {
  ...process.env,
  TOP_PICTURE: join(ROOT, 'docs/top.svg'),
  WEB_PICTURE: join(ROOT, 'docs/web.png'),
};

for (const suite of ['test:agents', 'test:browser'])
  execFileSync('npm', ['run', suite, '--', '-t', 'a mixed fleet'], { cwd: ROOT, env, stdio: 'inherit' });
