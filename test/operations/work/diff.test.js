import { expect, test } from 'vitest';
import { snapshot, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';
import { declareWorker, withRepository } from '../../support/workers.js';

async function withWorker(script, ...nodes) {
  const box = await withRepository(script);
  declareWorker(box, 'fix', ...nodes);
  await box.upOnce();
  return box;
}

const listed = async (box) =>
  (await box.ok(['diff', 'fix', '--stat'])).files.map(
    ({ change, path, added, removed }) => `${change} ${path} ${added} ${removed}`,
  );

test("the patch has all the work and nothing else, whatever the user's settings, and the repository is untouched", async () => {
  const box = await withWorker(
    `seq 20 > numbers; seq 50 90 > old; echo gone > gone; printf '\\0a' > same.bin
     echo '* diff=upper' > .gitattributes; echo ignored > .gitignore; echo ignored > .worktreeinclude; echo secret > ignored`,
    'render { file "NOTES.md" "from tenure"; }',
  );
  await box.sh(String.raw`
    cd app; echo later > later; git add later; git commit -qm later
    cd ../fix; git update-index --split-index
    git mv old new; git commit -qm rename
    echo 21 >> numbers; git add numbers; echo 22 >> numbers; rm gone; touch same.bin empty
    printf '\0\1\2' > image.bin; printf 'caf\351\n' > "$(printf 'latin\351')"; echo odd > "$(printf ':(top)* "a\n\tb')"
    echo true > run; chmod +x run; ln -s numbers link; git init -q nested
    touch ../app/.git/worktrees/fix/index.lock
    for setting in diff.noprefix=true color.ui=always diff.external=false diff.upper.textconv=rev diff.context=0 \
      diff.renames=false diff.autoRefreshIndex=false core.splitIndex=true core.ignoreStat=true
    do git config --global "$(echo $setting | cut -d= -f1)" "$(echo $setting | cut -d= -f2)"; done`);
  const before = snapshot(box.path('app/.git'));

  expect(await listed(box)).toEqual([
    'added :(top)* "a\n\tb 1 0',
    'added empty 0 0',
    'deleted gone 0 1',
    'added image.bin null null',
    'added latin\ufffd 1 0',
    'added link 1 0',
    'repository nested/ null null',
    'renamed new 0 0',
    'modified numbers 2 0',
    'added run 1 0',
  ]);
  const result = await box.ok(['diff', 'fix']);
  expect(result).toMatchObject({ branch: 'fix', base: 'main', size: { files: 10, added: 6, removed: 1 } });
  await box.sh('tenure diff fix > patch');
  expect(snapshot(box.path('app/.git'))).toEqual(before);
  expect(await box.sh('base64 -w0 patch')).toBe(result.patchBase64);

  await box.sh(`rm home/.gitconfig; git clone -q app copy; cd copy; git checkout -q ${result.forkPoint}; git apply ../patch
    diff -r --no-dereference -x .git -x nested -x ignored -x NOTES.md . ../fix; test -x run; test ! -e NOTES.md`);
});

test('an edit as old as the index is seen, and files outside a sparse checkout are not deleted', async () => {
  const box = await withWorker('mkdir in out; echo a > in/file; echo a > out/file');
  await box.sh(`cd fix; git config core.trustctime false; git sparse-checkout init --cone --sparse-index; git sparse-checkout set in
    touch -d 2020-01-01 in/file; git update-index --refresh
    echo b > in/file; echo c > in/new; touch -d 2020-01-01 in/file ../app/.git/worktrees/fix/index`);
  expect(await listed(box)).toEqual(['modified in/file 1 1', 'added in/new 1 0']);
});

test("an unfinished merge or rebase does not show the base's work as the agent's", async () => {
  const box = await withWorker('echo first > file');
  await box.sh(`cd app; echo theirs > file; echo more > other; git add -A; git commit -qm theirs
    cd ../fix; echo ours > file; git commit -qam ours; ! git merge main`);
  expect(await listed(box)).toEqual(['modified file 4 0']);
  await box.sh('cd fix; git merge --abort; ! git rebase main');
  expect(await listed(box)).toEqual(['modified file 4 0']);
  expect((await box.run(['diff', 'fix'])).stderr).toContain('a rebase is unfinished');
});

test('on a terminal the patch is coloured, and its text drives nothing', async () => {
  const box = await withWorker();
  box.write('fix/file', '\x1b]0;title\x07\tend\n');
  box.write('fix/image', '\0');
  const terminal = openTerminal(box, 'tenure diff fix; echo finished; sleep 600');
  await terminal.shows('finished');
  expect(terminal.raw).toContain('\x1b[32m+\\u{1b}]0;title\\u{7}\tend\x1b[39m');
  expect(terminal.raw).toContain('Binary files /dev/null and b/image differ');
});

test('a huge patch is streamed, and left out of --json', async () => {
  const box = await withWorker();
  box.write('fix/huge', `${'x'.repeat(1023)}\n`.repeat(17 * 1024));
  const { patch, patchBytes } = await box.ok(['diff', 'fix']);
  expect(patch).toBeNull();
  expect(Number(await box.sh('tenure diff fix | wc -c'))).toBe(patchBytes);
  expect(await box.sh('tenure diff fix 2>&1 | head -1')).toBe('diff --git a/huge b/huge\n');
});

test('the work of an unpublished agent is still shown, and an agent without a worktree is refused', async () => {
  const box = await withWorker();
  expect(await box.run(['diff', 'fix'])).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('nothing'),
  });
  box.write('fix/file', 'work\n');
  await box.ok(['agent', 'retire', 'fix', '--reason', 'done']);
  await box.upOnce();
  expect((await box.unpublish('fix')).exit).toBe(0);
  expect(await listed(box)).toEqual(['added file 1 0']);

  box.declare('plain', `workspace "${box.path('app')}"`, task('exec'));
  expect(await box.json(['diff', 'plain'])).toMatchObject({
    code: 'not-found',
    message: expect.stringContaining('no worktree'),
  });
});
