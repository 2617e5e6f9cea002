import { expect, test } from 'vitest';
import { APPLY, arrange, audit, eachInOwn, pathsOf, runAndRetire, withWorktrees } from './support.js';

const kept = (file) => new RegExp(`^retain: it has ignored files: dist/${file}$`);

test('with --repo, an ignored dist goes only if its bytes exist elsewhere', async () => {
  const twice = (name, other) =>
    `mkdir -p dist ../repo/dist; echo 1 > dist/${name}; ${other} ../repo/dist/${name}`;
  const cases = {
    same: [twice('a.js', 'echo 1 >'), /^safe_now/],
    edited: ['mkdir dist; cp ../repo/dist/a.js dist; echo mine >> dist/a.js', kept('a.js')],
    tracked: ['mkdir dist; cp code dist/copy', /^safe_now/],
    mapped: [
      `mkdir dist; echo '//# sourceMappingURL=b.js.map' > dist/b.js; echo '{"sources":["../src/a.ts"]}' > dist/b.js.map`,
      kept('b.js.*'),
    ],
    lent: [twice('c.js', 'ln -s "$PWD/dist/c.js"'), kept('c.js')],
  };
  const names = Object.keys(cases);
  const box = await withWorktrees();
  box.write('repo/.gitignore', 'dist\n');
  box.write('repo/package.json', '{"scripts":{"build":"tsc"}}');
  box.write('repo/src/a.ts', 'export const a: number = 1;\n');
  box.write('repo/tsconfig.json', '{"compilerOptions":{"outDir":"dist"}}');
  await box.sh(`cd repo; git add .; git commit -qm project
    for name in ${names.join(' ')}; do git worktree add -q ../$name; done`);
  await runAndRetire(box, eachInOwn(names));
  const check = await arrange(box, cases);
  expect((await audit(box)).totals.safe_now.count).toBe(0);
  check(await audit(box, '--repo', 'repo'));
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['same', 'tracked']);
});
