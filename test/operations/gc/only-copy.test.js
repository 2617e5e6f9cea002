import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as plugins from '../plugins/support.js';
import { sandbox } from '../../support/sandbox.js';
import {
  APPLY,
  applyKinds,
  arrange,
  audit,
  declareIn,
  eachInOwn,
  holdOpen,
  pathsOf,
  project,
  runAndRetire,
  withProjects,
  withWorktrees,
} from './support.js';

const LATIN = `"$(printf 'caf\\351')"`;
const commit = (script) => `${script}; git add .; git commit -qm more`;
const filtered = (text) => commit(`echo 'book filter=strip' > .gitattributes; printf '${text}' > book`);
const converted = commit(
  `echo '*.txt eol=crlf' > .gitattributes; for n in a b c; do printf 'x\\r\\n' > $n.txt; done`,
);

test('a worktree stays if its bytes differ from a checkout, whatever hides that from git status', async () => {
  const cases = {
    outputs: [filtered('cell\\noutput\\n'), /^retain: book differs from what a checkout/],
    stripped: [filtered('cell\\n'), /^safe_now/],
    smudged: [commit(`echo 'note filter=rot' > .gitattributes; echo abc > note`), /^safe_now/],
    crlf: [converted, /^safe_now/],
    mixed: [`${converted}; ${commit(`printf 'x\\r\\ny\\n' > b.txt`)}`, /^retain: b.txt differs/],
    ident: [commit(`echo 'v ident' > .gitattributes; echo '$Id: my note $' > v`), /^retain: v differs/],
    backdated: [
      'touch -d 2020-01-01 code; git update-index --refresh; echo two > code; touch -d 2020-01-01 code',
      /^retain: code differs/,
    ],
    latin: [commit(`echo 1 > ${LATIN}`), /^safe_now/],
    flagged: [
      `${commit(`echo 1 > ${LATIN}`)}; git update-index --assume-unchanged ${LATIN}; echo 22 > ${LATIN}`,
      /^retain.*changes in caf/,
    ],
    ignored: [`mkdir .claude; echo 1 > .claude/${LATIN}`, /^retain.*ignored files: .claude.caf/],
    cased: ['echo mine > CODE', /^retain.*untracked files: CODE/],
  };
  const names = Object.keys(cases);
  const box = await withWorktrees(...names);
  await box.sh(`cd repo; git config filter.strip.clean 'grep -v output'; git config core.trustctime false
    git config filter.rot.clean 'tr a-c x-z'; git config filter.rot.smudge 'tr x-z a-c'; git config core.ignorecase true`);
  await runAndRetire(box, eachInOwn(names));
  (await arrange(box, cases))(await audit(box));
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['crlf', 'latin', 'smudged', 'stripped']);
});

test('build output stays if it holds a repository of any kind, or another system may track it', async () => {
  const box = await withWorktrees('tree');
  const names = ['bare', 'hg', 'jj', 'svn', 'tracked', 'plain'];
  for (const name of names) project(box, name);
  await box.sh(`git init -q --bare bare/node_modules/dep/store; git init -q --bare tree/node_modules/store
    mkdir hg/node_modules/.hg jj/node_modules/dep/.jj svn/node_modules/dep/.svn tracked/.hg plain/node_modules/objects`);
  await runAndRetire(box, eachInOwn([...names, 'tree']));
  const { candidates } = await audit(box, '--kind', 'generated-artifact', 'worktree', '--root', '.');
  expect(candidates.filter((one) => one.class === 'retain')).toHaveLength(7);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['plain/node_modules']);
});

test('packages stay while an agent links to them from anywhere, by any name', async () => {
  const names = ['deep', 'renamed', 'scoped', 'library', 'chained', 'free'];
  const box = await withProjects(...names);
  await runAndRetire(box, eachInOwn(names));
  await box.sh(`mkdir -p live/a/b/c live/node_modules/@org; ln -s chained/node_modules hop; cd live
    ln -s ../../../../deep/node_modules a/b/c/; ln -s ../../renamed/node_modules/dep/file a/tool; ln -s ../hop hop
    ln -s ../../../scoped/node_modules/dep node_modules/@org/; ln -s ../../library node_modules/; ln -s loop loop`);
  declareIn(box, 'live', 'live');
  const { at } = await audit(box, '--kind', 'generated-artifact');
  for (const name of names.slice(0, -1))
    expect(at(`${name}/node_modules`), name).toMatch(/^retain: the agent dev3\.live .* through /);
  await box.sh('ln -s ../../free/node_modules live/a/late');
  expect((await box.ok(APPLY)).removed).toEqual([]);
  await box.sh('rm live/a/late');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['free/node_modules']);
});

test("a main checkout's packages stay while an agent is in one of its linked worktrees", async () => {
  const box = await withWorktrees('live', 'sibling');
  for (const name of ['repo', 'live', 'sibling']) project(box, name);
  await runAndRetire(box, eachInOwn(['repo', 'sibling']));
  declareIn(box, 'live', 'live');
  expect((await audit(box, '--root', 'repo')).at('repo/node_modules')).toMatch(/^retain.*dev3\.live/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['sibling/node_modules', 'sibling']);
  declareIn(box, 'live', 'elsewhere');
  expect((await audit(box, '--root', 'repo')).at('repo/node_modules')).toMatch(/^safe_now/);
});

const transcript = (box, name, cwd) =>
  box.write(
    `elsewhere/sessions/rollout-${name}.jsonl`,
    `${JSON.stringify({ type: 'session_meta', payload: { instructions: 'x'.repeat(90_000), cwd: box.path(cwd) } })}\nnot JSON`,
  );

test('a live conversation holds its own worktree, but not a sibling or a nested one', async () => {
  const trees = ['codex', 'codex2', 'claude', 'stale', 'closed', 'repo/trees/below'];
  const box = await withWorktrees(...trees);
  project(box, 'codex');
  await runAndRetire(box, Object.fromEntries(trees.map((tree, index) => [`a${index}`, [tree]])));
  await box.sh('mkdir codex/part; ln -s codex way');
  const codex = await holdOpen(box, transcript(box, 'own', 'way/part'));
  await holdOpen(box, transcript(box, 'above', 'repo'));
  transcript(box, 'closed', 'closed');
  for (const [cwd, shift] of [
    ['claude', 0],
    ['stale', 1],
  ]) {
    const { pid } = box.spawn('sleep', ['600'], { env: { CLAUDE_CONFIG_DIR: box.path('other') } });
    const procStart = String(Number(box.read(`/proc/${pid}/stat`).split(' ')[21]) + shift);
    box.write(`other/sessions/${pid}.json`, JSON.stringify({ cwd: box.path(cwd), procStart }));
  }

  const { at } = await audit(box);
  for (const path of ['codex', 'codex/node_modules'])
    expect(at(path)).toMatch(`safe_after_closeout: the Codex conversation of pid ${codex.pid} `);
  expect(at('claude')).toMatch(/^safe_after_closeout: the Claude Code conversation/);
  await holdOpen(box, transcript(box, 'late', 'stale'));
  expect(at('stale')).toMatch(/^safe_now/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['closed', 'codex2', 'repo/trees/below']);
});

test('a live conversation that does not say where it works makes worktrees unknown', async () => {
  const box = await withWorktrees('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  const holder = await holdOpen(box, box.write('home/.codex/sessions/rollout-x.jsonl', '{"type":"sess'));
  expect((await audit(box)).at('tree')).toMatch(/^unknown.*may work anywhere/);
  await holder.stop();
  expect((await audit(box)).at('tree')).toMatch(/^safe_now/);
});

test('a superseded generation stays if someone added to it or changed it, even when the plugin is removed', async () => {
  const box = sandbox();
  const edits = [
    ['echo mine > notes', /^retain: notes was added/],
    ['echo mine >> hook', /^retain: hook was changed/],
    ['git init -q', /^retain: .git was added/],
    ['mkdir __pycache__; touch __pycache__/mine.py', /^retain.*mine.py was added/],
    ['mkdir __pycache__; touch __pycache__/hook.pyc', /^safe_now/],
    ['rm hook', /^safe_now/],
  ];
  const cases = {};
  for (const [number, edit] of edits.entries())
    cases[(await plugins.install(box, plugins.release(number))).path] = edit;
  await plugins.install(box, plugins.release(9));
  await box.sh(`chmod -R u+w ${Object.keys(cases).join(' ')}`);
  (await arrange(box, cases))(await audit(box));
  expect((await box.ok(applyKinds('plugin-generation'))).removed).toHaveLength(2);
  await box.upOnce('--plugin-grace', '0s');
  expect(Object.keys(cases).filter((path) => fs.existsSync(path))).toHaveLength(4);
  const { removed, kept } = await box.json(['plugin', 'rm', 'guards']);
  expect([removed.length, kept.length]).toEqual([1, 4]);
});
