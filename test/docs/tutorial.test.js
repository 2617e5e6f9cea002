import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { rig } from '../agents/support/rig.js';
import { until } from '../support/processes.js';
import { openTerminal } from '../support/terminal.js';
import { blocksOf } from './pages.js';

const SCRIPT = createRequire(import.meta.url).resolve('../agents/support/script.cjs');
const TUTORIAL = 'docs/run-your-first-agent.md';

/** What the pretend model does for each task that the pages give. */
const TASKS = {
  'fix the failing login test': 'RUN echo fixed > login.js && git add . && git commit -qm "Fix the login"',
  'Fix the failing test, and commit':
    'ASK sed -i s/Helo/Hello/ greet.js && git commit -qam "Fix the greeting"',
  'Write server.js: greet on $PORT. Do not run or commit it': `RUN echo 'require("http").createServer((_, out) => out.end(require("./greet").greet("you"))).listen(process.env.PORT);' > server.js`,
};

/** A sandbox whose Claude Code understands those tasks, and whose npm stays offline. */
async function reader() {
  const box = await rig('claude');
  // The stand-in has no edits to accept, and asks before a command only in the mode `manual`.
  const teach = `process.argv = process.argv.map((word) => (word === 'acceptEdits' ? 'manual' : word));
    const script = require(${JSON.stringify(SCRIPT)}), { reply } = script;
    script.reply = (prompt, ...rest) => reply(${JSON.stringify(TASKS)}[prompt.trim()] ?? prompt, ...rest);`;
  box.write(
    'bin/claude',
    box.read('bin/claude').replace('\n', () => `\n${teach}\n`),
    0o755,
  );
  box.write('home/.npmrc', 'offline=true\naudit=false\nupdate-notifier=false\n');
  return box;
}

/** Runs a line on a terminal, and types the replies to its questions. Gives the screen. */
async function atTerminal(box, folder, line, replies = {}) {
  const terminal = openTerminal(box, `cd ${folder}\n${line}\necho "exit $?."; read -r end`, { rows: 60 });
  for (const [question, reply] of Object.entries(replies)) {
    await terminal.shows(question);
    terminal.type(`${reply}\r`);
  }
  await terminal.shows('exit 0.');
  const [screen] = terminal.lines().join('\n').split('exit 0.');
  terminal.type('\r');
  return screen;
}

/** Leaves out what differs from run to run: ids, pids, ages, the widths of columns, and the sign of an old size. */
const steady = (text) =>
  text
    .replace(/\b[\da-f]{12}\b|\b[\da-f]{7}\.\.[\da-f]{7}\b|(?<=pid |kill )\d+|\b(\d+[sm])+\b/g, '*')
    .replace(/ +~?/g, ' ')
    .trim();

test("the README's five lines take a task to main, with nothing set up", async () => {
  const box = await reader();
  const [start, answer, ...rest] = blocksOf('README.md', 'sh')[0].trimEnd().split('\n');
  expect(rest).toHaveLength(3);
  const inRepo = (code) => box.sh(code, { cwd: box.path('repo') });

  await atTerminal(box, 'repo', start, { 'Which coding agent?': 'claude' });
  await atTerminal(box, 'repo', answer, { 'allow? [y/N]': 'y' });
  await box.reach('fix-login', 'done');
  expect(await inRepo(rest.join('\n'))).toMatch(/^\+fixed\nmerged 1 commit .*\nremoved /m);
  expect(await inRepo('cat login.js; git branch; git worktree list | wc -l')).toBe('fixed\n* main\n1\n');
});

test('the tutorial runs as written, and prints what it shows', async () => {
  const box = await reader();
  const [make, declare, start, list, answer, diff, merge, remove, ...unchecked] = blocksOf(TUTORIAL, 'sh');
  const [started, listed, diffed, merged, removed, ...unseen] = blocksOf(TUTORIAL, 'text').map(steady);
  expect([unchecked, unseen]).toEqual([[], []]);
  const run = async (code) => {
    const printed = await box.sh(code, { cwd: box.path('shop') });
    return steady(
      printed
        .replaceAll(box.catalog, '/home/you/.local/state/tenure/default/catalog')
        .replaceAll(box.root, '/home/you'),
    );
  };

  await box.sh(make);
  await run(declare);
  expect(await run(start)).toBe(started);
  await Promise.all([box.reach('fix-greeting', 'blocked'), box.reach('add-server', 'done')]);
  // A change may be measured only after a listing. The width of an age decides where the longest task is cut.
  const uncut = (text) => text.replace(/Do not.*/, '');
  await until(
    async () => uncut(steady(await atTerminal(box, 'shop', list))) === uncut(listed),
    `ls to print ${listed}`,
  );
  expect(box.read('shop.worktrees/add-server/.env')).toBe(box.read('shop/.env'));
  expect(await atTerminal(box, 'shop', answer, { 'allow? [y/N]': 'y' })).toContain('git commit');
  expect(await run(diff)).toBe(diffed);
  expect(await run(merge)).toBe(merged);
  expect(await run(remove)).toBe(removed);
  expect(await run('git log --format=%s; git status --short; git branch; git worktree list | wc -l')).toBe(
    'Add a server\nFix the greeting\nStart the shop\n* main\n1',
  );
});

test('the sample .tenure.kdl gives its template the defaults', async () => {
  const box = await rig('claude');
  box.write(
    'repo/.tenure.kdl',
    blocksOf('docs/reference/work.md', 'kdl').find((code) => code.startsWith('// .tenure.kdl')),
  );
  box.write('bin/npm', '#!/bin/sh\n', 0o755);
  await box.ok(['new', 'oak', '--template', 'review', '--trust'], { cwd: box.path('repo') });
  const { source } = await box.ok(['agent', 'show', 'oak']);
  for (const node of ['argv "codex"', 'setup "npm ci"', 'NODE_ENV', 'CI']) expect(source).toContain(node);
  expect(source).not.toContain('"claude"');
});
