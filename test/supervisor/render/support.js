import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { applyRender } from '../../../src/supervisor/render/apply.js';
import { planRender } from '../../../src/supervisor/render/plan.js';
import { agentOf } from '../../spec/support.js';

/** A catalog and an empty workspace, removed after the test. */
export function createSite() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-render-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  const catalog = join(root, 'catalog');
  const workspace = join(root, 'work');
  fs.mkdirSync(workspace);
  const at = (name) => join(workspace, name);
  const subject = (directives, { identity = 'pine', env = {}, folder = workspace } = {}) => ({
    agent: agentOf(
      `agent {\ncommand "true"\nrender {\n${directives}\n}\n}`,
      `agents/dev3/${identity}/agent.kdl`,
    ),
    catalogRoot: catalog,
    specFolder: join(catalog, 'agents/dev3', identity),
    workspace: folder,
    environment: new Map(Object.entries(env)),
  });
  return { root, catalog, workspace, at, subject, read: (name) => fs.readFileSync(at(name), 'utf8') };
}

export function put(path, content, mode) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  if (mode) fs.chmodSync(path, mode);
}

export function modeOf(path) {
  return fs.statSync(path).mode & 0o777;
}

export async function planOf(subject, others = []) {
  const verdict = await planRender(subject, others);
  expect(verdict.problems).toBeUndefined();
  return verdict.plan;
}

export async function render(subject, others) {
  return apply(await planOf(subject, others));
}

export function apply(plan) {
  const keepCopy = (path) => `a copy of ${path}`;
  const { written, warnings } = applyRender(plan, { keepCopy, swept: new Set() });
  return { written, warnings };
}

/** Each as "code: message". */
export async function problemsOf(subject, others = []) {
  const { problems = [] } = await planRender(subject, others);
  return problems.map(({ code, message }) => `${code}: ${message}`);
}

export function git(folder, ...words) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...words], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
}

export function createCheckout(folder, files = { 'README.md': 'hello\n' }) {
  for (const [name, content] of Object.entries(files)) put(join(folder, name), content);
  git(folder, 'init', '-q');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-qm', 'Start');
}
