import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';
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
  testWithMounts,
} from './support.js';

const ARTIFACTS = applyKinds('generated-artifact');

test("the build output of a user's own project stays, unless --root names it", async () => {
  const box = await withProjects('tree');
  await box.sh(`git clone -q repo lib; git clone -q --bare repo bare.git; git -C bare.git worktree add -q ../trunk main
    cd repo; git -c protocol.file.allow=always submodule -q add ../lib`);
  const own = ['plain', 'repo/lib', 'repo', 'repo/web', 'trunk'];
  for (const folder of own) project(box, folder);
  await runAndRetire(
    box,
    Object.fromEntries([...own, 'tree'].map((folder, index) => [`a${index}`, [folder]])),
  );
  expect((await audit(box)).notes.filter((note) => note.includes('add --root'))).toHaveLength(own.length);

  const everything = applyKinds('generated-artifact', 'worktree');
  const rooted = [...everything, '--root', '.'];
  expect(pathsOf(box, (await box.ok(everything)).removed)).toEqual(['tree/node_modules', 'tree']);
  expect(pathsOf(box, (await box.ok(rooted)).removed)).toEqual(own.map((folder) => `${folder}/node_modules`));
  expect(box.read('trunk/code')).toBe('one\n');
});

test('a server in a main checkout holds its packages even with --root', async () => {
  const box = await withWorktrees();
  project(box, 'repo');
  await runAndRetire(box, { pine: ['repo'] });
  const server = box.spawn('sleep', ['600'], { cwd: box.path('repo') });
  expect((await box.ok([...ARTIFACTS, '--root', 'repo'])).removed).toEqual([]);
  await server.stop();
  expect((await box.ok([...ARTIFACTS, '--root', box.path('repo')])).removed).toHaveLength(1);
});

test('a process anywhere in a worktree holds it and its packages, also by its command line alone', async () => {
  const names = ['cwd', 'open', 'absolute', 'relative', 'option', 'script', 'linked', 'titled', 'free'];
  const box = await withProjects(...names, 'free2');
  await runAndRetire(box, eachInOwn(names));
  await box.sh('mkdir cwd/docs; ln -s linked/code tool');
  const naming = (...words) => box.spawn('sh', ['-c', 'echo up; sleep 600; :', 'sh', ...words]);
  const holders = [
    box.spawn('sh', ['-c', 'echo up; exec sleep 600'], { cwd: box.path('cwd/docs') }),
    await holdOpen(box, box.path('open/code')),
    naming(box.path('absolute/code'), box.path('free2/code')),
    naming('relative/code'),
    naming(`--log=${box.path('option/unwritten')}`),
    naming(`sleep 1; cat '${box.path('script/code')}'`),
    naming('tool'),
    naming(`server (${box.path('titled')})`),
  ];
  await until(() => holders.every(({ stdout }) => stdout));
  const { at } = await audit(box);
  for (const [index, { pid }] of holders.entries())
    for (const path of [names[index], `${names[index]}/node_modules`])
      expect.soft(at(path), path).toMatch(new RegExp(`^safe_after_closeout: .*pid ${pid} `));
  // Neither the script that calls gc nor gc's own flags use what they name.
  await box.sh(`ls free/code; tenure ${APPLY.join(' ')}; true`);
  expect(names.filter((name) => !fs.existsSync(box.path(name)))).toEqual(['free']);
});

testWithMounts('a container that has mounted a folder of a worktree holds it', async () => {
  const box = await withProjects('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  const script = 'mount --bind tree /mnt; cd /mnt; echo up; exec sleep 600';
  const container = box.spawn('unshare', ['-m', 'sh', '-ec', script]);
  await until(() => container.stdout);
  expect((await audit(box)).at('tree/node_modules')).toMatch(
    /^safe_after_closeout.*a mount of its container/,
  );
  await container.stop();
  expect((await audit(box)).totals.safe_now.count).toBe(2);
});

test("a commit that was amended or reset away stays in a branch's reflog, or keeps its worktree", async () => {
  const commit = (name) => `echo $PWD > ${name}; git add ${name}; git commit -qm ${name}`;
  const left = /^retain: it left a commit behind/;
  const cases = {
    amended: [`${commit('a')}; git commit -q --amend -m other`, /^safe_now/],
    detached: [
      `git checkout -q --detach; ${commit('a')}; git commit -q --amend -m other; git branch saved`,
      left,
    ],
    reset: [`git checkout -q --detach; ${commit('a')}; git reset -q --hard main`, left],
    deleted: [`git checkout -qb try; ${commit('a')}; git checkout -q deleted; git branch -qD try`, left],
    squashed: [
      `${commit('a')}; ${commit('b')}; ${commit('c')}; GIT_SEQUENCE_EDITOR="sed -i 2,3s/^pick/fixup/" git rebase -qi main`,
      /^safe_now/,
    ],
  };
  const box = await withWorktrees(...Object.keys(cases));
  await runAndRetire(box, eachInOwn(Object.keys(cases)));
  (await arrange(box, cases))(await audit(box));
});

test("an earlier agent's logs go after the grace, though its name is in use again", async () => {
  const box = await withWorktrees();
  await runAndRetire(box, { pine: ['repo'] });
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  declareIn(box, 'pine', 'repo');
  await box.upOnce();
  const [time] = fs.readdirSync(box.path('catalog/logs/previous'));
  const folder = `catalog/logs/previous/${time}`;
  expect((await box.ok(['gc', 'apply', '--kind', 'log'])).skipped).toMatchObject([
    { reason: expect.stringContaining('grace') },
  ]);
  box.write(`${folder}/notes`, 'mine');
  expect((await audit(box)).at(folder)).toMatch(/^retain: notes/);
  fs.rmSync(box.path(folder, 'notes'));
  expect(pathsOf(box, (await box.ok(applyKinds('log'))).removed)).toEqual([folder]);
});

test("an agent's prompts go as its logs do, also if it was never launched or its name is used again", async () => {
  const box = await withWorktrees();
  const promptsOf = (name) => box.hostPath('prompts', name);
  await box.upOnce();
  for (const name of ['elm', 'oak', 'pine']) {
    box.declare(name, task('pty'));
    await box.ok(['prompt', name, `for ${name}`, '--queue']);
  }
  await box.upOnce('--agent', 'pine');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  const early = await audit(box);
  expect(early.at(promptsOf('pine'))).toMatch(/^retain: dev3.pine is still published/);
  expect(early.at(promptsOf('oak'))).toBeUndefined();

  for (const name of ['elm', 'oak', 'pine']) await box.ok(['agent', 'retire', name, '--unpublish']);
  box.declare('elm', task('pty'));
  expect(await box.ok(['agent', 'show', 'elm'])).toMatchObject({ queue: { waiting: 0 } });
  const { promptId } = await box.ok(['prompt', 'elm', 'for the new one', '--queue']);
  expect((await box.ok(['gc', 'apply', '--kind', 'log'])).removed).toEqual([]);
  const kept = () => box.sh('grep -rho "for [a-z ]*" catalog/.tenure/hosts/dev3/prompts catalog/logs | sort');
  expect(await kept()).toBe('for elm\nfor oak\nfor pine\nfor the new one\n');
  await box.ok(applyKinds('log'));
  expect(await kept()).toBe('for the new one\n');
  expect((await box.ok(['queue', 'ls', 'elm'])).prompts).toMatchObject([{ promptId }]);
});

test('a manifest is private, also where it replaces an open file', async () => {
  const box = await withWorktrees();
  box.write('old.json', '', 0o644);
  await box.sh('mkdir -p catalog; umask 022; tenure gc --output new.json; tenure gc --output old.json');
  expect(await box.sh('stat -c %a new.json old.json')).toBe('600\n600\n');
  expect(await box.sh('tenure gc --output /dev/stdout | cat')).toContain('"digest"');
});
