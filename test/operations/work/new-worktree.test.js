import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { rig } from '../../agents/support/rig.js';
import { failure } from '../../support/scenes.js';

const WAYS = {
  init: {
    words: (name) => ['init', '--name', name, '--worktree'],
    goOn: (name) => ['init', '--name', name, `--worktree=${name}`],
  },
  new: { words: (name) => ['new', name], goOn: (name) => ['new', name, '--from', name] },
};

describe.each(Object.keys(WAYS))('the worktree of %s', (way) => {
  const { words, goOn } = WAYS[way];
  const runIn = (box, folder, args) => box.json([...args, '--', 'sleep', '600'], { cwd: box.path(folder) });
  const saying = (text) => ({ message: expect.stringContaining(text) });

  test('is an ordinary folder beside a submodule, a .bare layout and a bare repository', async () => {
    const box = await rig();
    await box.sh(`git clone -q --bare repo x.git; git clone -q --bare repo dot/.bare; echo 'gitdir: ./.bare' > dot/.git
      cd repo; git -c protocol.file.allow=always submodule -q add ../x.git sub`);
    for (const [folder, project] of [
      ['repo/sub', 'repo'],
      ['dot', 'dot'],
      ['x.git', 'x'],
    ]) {
      const workspace = box.path(`${project}.worktrees/in-${project}`);
      expect(await runIn(box, folder, words(`in-${project}`))).toMatchObject({ exit: 0, workspace });
      expect(box.read(`${workspace}/package.json`)).toBe('{}\n');
    }
  });

  test('can be made ten times at once, on branches that only the remote has', async () => {
    const box = await rig();
    const names = Array.from({ length: 10 }, (_, index) => `b${index}`);
    await box.sh(
      `for name in ${names.join(' ')}; do git -C repo branch $name; done; git clone -q repo clone`,
    );
    const results = await Promise.all(names.map((name) => runIn(box, 'clone', words(name))));
    expect(results).toMatchObject(names.map(() => ({ exit: 0, status: 'published' })));
    const upstreams = await box.sh("git -C clone for-each-ref --format='%(upstream:short)' 'refs/heads/b*'");
    expect(upstreams.trim().split('\n')).toEqual(names.map((name) => `origin/${name}`));
    if (way === 'init') return;
    expect(results[3].notes).toEqual([expect.stringContaining('taken from origin/b3')]);
    expect(new Set(results.map(({ supervisor }) => supervisor.pid)).size).toBe(1);
    expect(results.filter(({ supervisor }) => supervisor.log !== null)).toHaveLength(1);
  });

  test("is not made if a hook fails, whose words are passed on, nor under a tag's name", async () => {
    const box = await rig();
    await box.sh('git -C repo tag v1');
    expect(await runIn(box, 'repo', words('v1'))).toMatchObject(failure('ambiguous'));
    box.write('repo/.git/hooks/post-checkout', '#!/bin/sh\necho no licence >&2; exit 1\n', 0o755);
    expect(await runIn(box, 'repo', words('pine'))).toMatchObject({ exit: 1, ...saying('no licence') });
    expect(await box.sh('git -C repo branch')).toBe('* main\n');
    expect([box.path('repo.worktrees/pine'), box.seat('')].filter(fs.existsSync)).toEqual([]);
  });

  test('passes no earlier work for new, goes on with it if told to, and is made again once deleted', async () => {
    const box = await rig();
    const { workspace } = await runIn(box, 'repo', words('pine'));
    await box.sh(`cd ${workspace}; echo 1 > done; git add done; git commit -qm done; echo 2 > dirty`);
    if (way === 'init') await box.supervise();
    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    expect(await runIn(box, 'repo', words('pine'))).toMatchObject({
      ...failure('already-exists'),
      ...saying(way === 'new' ? '--from pine' : '--worktree=pine'),
    });
    expect(await runIn(box, 'repo', goOn('pine'))).toMatchObject({ status: 'published' });
    expect(box.read(`${workspace}/dirty`)).toBe('2\n');

    await box.untilRow('dev3.pine', 'running');
    fs.rmSync(workspace, { recursive: true });
    expect(await runIn(box, 'repo', goOn('pine'))).toMatchObject({ status: 'unchanged' });
    expect(box.read(`${workspace}/done`)).toBe('1\n');
  });
});
