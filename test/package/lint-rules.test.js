import { Linter } from 'eslint';
import { expect, test } from 'vitest';
import { folderRules } from '../../eslint.config.js';

const complaints = (path, code) =>
  new Linter().verify(code, folderRules, `src/${path}`).map(({ message }) => message);

test.each([
  "import { up } from '../supervisor/up.js';",
  "export * from '../cluster/nomad/http.js';",
  "await import('../operations/gc/plan.js');",
])('a folder may not import from one above it: %s', (code) => {
  expect(complaints('runtime/sample.ts', code)).toEqual([expect.stringContaining('a folder above it')]);
  expect(complaints('frontends/sample.ts', code)).toEqual([]);
});

test.each([
  "read('/proc/self/maps');",
  'read(`/proc/${pid}/cwd`);',
  "read('/sys/fs/cgroup');",
  "run('prlimit');",
  'run(`${folder}/systemctl`);',
  "run('systemd-run');",
  "say('try: loginctl enable-linger');",
  "import { readProcessFile } from '../platform/proc.js';",
  'fs.watch(folder);',
  'fs.rmSync(folder, { recursive: true });',
])('only the platform folder may have %s', (code) => {
  expect(complaints('runtime/sample.ts', code)).toEqual([expect.stringContaining('Only src/platform')]);
  expect(complaints('platform/sample.ts', code)).toEqual([]);
});

test('any folder may call the platform, and remove one file', () => {
  const code = "import { tagged } from '../platform/prlimit.js'; fs.rmSync('a/process', { force: true });";
  expect(complaints('runtime/sample.ts', code)).toEqual([]);
});

test.each([
  "run('claude');",
  "run('pi');",
  'read(`${home}/.codex/config.toml`);',
  'check(/^opencode$/);',
  'check(process.env.CLAUDECODE);',
  'readCodexHeading();',
  "import { one } from '../adapters/claude/hooks.js';",
])('only the adapters folder may have %s', (code) => {
  expect(complaints('frontends/sample.ts', code)).toEqual([expect.stringContaining('Only src/adapters')]);
  expect(complaints('spec/sample.ts', code)).toContainEqual(expect.stringContaining('Only src/adapters'));
  expect(complaints('adapters/sample.ts', code)).toEqual([]);
});

test('any folder may name a coding agent in a comment', () => {
  expect(complaints('runtime/sample.ts', '// As in Codex.\nread(pid, api);')).toEqual([]);
});
