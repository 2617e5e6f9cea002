import { expect } from 'vitest';
import { until } from '../../support/processes.js';
import { mounts, testWith } from '../../support/programs.js';
import { sandbox, task } from '../../support/sandbox.js';

export const testWithMounts = testWith(mounts('-m'));

/** A sandbox with the repository `repo`, and a linked worktree on its own branch for each name. */
export async function withWorktrees(...names) {
  const box = sandbox();
  box.write(
    'home/.gitconfig',
    '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  box.write('repo/package.json', '{}');
  box.write('repo/code', 'one\n');
  box.write('repo/.gitignore', 'node_modules\n.env\n.claude\n');
  const add = names.map((name) => `git worktree add -q -b ${name.replace(/.*\//, '')} '${box.path(name)}'`);
  await box.sh(['cd repo', 'git init -q', 'git add .', 'git commit -qm first', ...add].join('\n'));
  return box;
}

export function declareIn(box, identity, folder, ...nodes) {
  const command = 'echo output; echo $$ >> "$TENURE_SEAT/main.pids"; exec sleep 600';
  box.declare(identity, `workspace "${box.path(folder)}"`, task('exec', 'main', command), ...nodes);
}

/** Launches agents, given as `{identity: [workspace, ...nodes]}`, and retires them completely. */
export async function runAndRetire(box, agents) {
  const entries = Object.entries(agents);
  for (const [identity, words] of entries) declareIn(box, identity, ...words);
  await box.upOnce();
  for (const [identity] of entries) await box.pid(identity);
  for (const [identity, words] of entries) declareIn(box, identity, ...words, 'retired #true');
  await box.upOnce();
}

export const eachInOwn = (names) => Object.fromEntries(names.map((name) => [name, [name]]));

/** An audit with no grace. `at(path)` gives a candidate as "class: reasons". */
export async function audit(box, ...words) {
  const manifest = await box.json(['gc', '--grace', '0s', '--output', 'manifest.json', ...words]);
  const find = (path) => manifest.candidates.find((one) => one.path === box.path(path));
  const at = (path) => find(path) && `${find(path).class}: ${find(path).reasons.join('; ')}`;
  return { ...manifest, find, at };
}

export const APPLY = ['gc', 'apply', '--manifest', 'manifest.json'];

export const applyKinds = (...kinds) => ['gc', 'apply', '--grace', '0s', '--kind', ...kinds];

export const pathsOf = (box, entries) => entries.map(({ path }) => path.slice(box.root.length + 1));

export function project(box, folder, bytes = 10) {
  box.write(`${folder}/package.json`, '{}');
  box.write(`${folder}/node_modules/dep/file`, 'x'.repeat(bytes));
}

/** The same, with installed packages in each worktree. */
export async function withProjects(...names) {
  const box = await withWorktrees(...names);
  for (const name of names) project(box, name);
  return box;
}

/** Runs each case's script in the folder of its name. Gives a check that each is then classed as it says. */
export async function arrange(box, cases) {
  for (const [name, [script]] of Object.entries(cases)) await box.sh(script, { cwd: box.path(name) });
  return ({ at }) => {
    for (const [name, [, verdict]] of Object.entries(cases)) expect.soft(at(name), name).toMatch(verdict);
  };
}

/** Starts a process that has a file open, and works elsewhere. */
export async function holdOpen(box, path) {
  const holder = box.spawn('sh', ['-c', 'exec 3< "$0"; echo open; exec sleep 600', path]);
  await until(() => holder.stdout);
  return holder;
}
