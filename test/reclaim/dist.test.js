import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/sandbox.js';
import { APPLY, arrange, audit, eachInOwn, pathsOf, runAndRetire, withWorktrees } from './support.js';

const TSC = `node '${REPOSITORY}/node_modules/typescript/bin/tsc'`;
const kept = (file) => new RegExp(`^retain: it has ignored files: dist/${file}$`);
const buildWith = (command) =>
  `echo '{"scripts":{"build":"${command}"}}' > package.json; git commit -qam build`;

/** Each case is an ended agent's worktree of a project whose `dist`, as tsc built it, is in `../output`. */
async function judge(cases) {
  const names = Object.keys(cases);
  const box = await withWorktrees();
  box.write('repo/.gitignore', 'dist\n');
  box.write('repo/package.json', '{"scripts":{"build":"tsc"}}');
  box.write('repo/src/a.ts', 'export const a: number = 1;\n');
  box.write('repo/src/part/b.ts', 'export const b: number = 2;\n');
  box.write(
    'repo/tsconfig.json',
    '// Settings\n{"compilerOptions":{"outDir":"dist","rootDir":"src","declaration":true,"noCheck":true,"types":[]}}',
  );
  await box.sh(`cd repo; git add .; git commit -qm project; ${TSC}; mv dist ../output
    for name in ${names.join(' ')}; do git worktree add -q ../$name; done`);
  await runAndRetire(box, eachInOwn(names));
  const check = await arrange(box, cases);
  expect((await audit(box)).totals.safe_now.count).toBe(0);
  check(await audit(box, '--repo', 'repo'));
  return pathsOf(box, (await box.ok(APPLY)).removed);
}

test('with --repo, an ignored dist goes if the build compiles each file from a tracked one', async () => {
  const built = 'cp -r ../output dist';
  const removed = await judge({
    built: [`${built}; cp code dist`, /^safe_now/],
    flagged: [`${built}; ${buildWith('babel src -d dist')}`, /^safe_now/],
    script: [`${built}; echo mine > dist/fix.js`, kept('fix.js')],
    page: [`${built}; echo mine > dist/a.html`, kept('a.html')],
    wheel: [`${built}; echo old > dist/a-1.0-py3-none-any.whl`, kept('a-1.0.*')],
    patched: [`${built}; touch -d '1 hour ago' dist/*.* dist/*/*; echo mine >> dist/a.js`, kept('.*')],
    unbuilt: [`${built}; ${buildWith('tsc --noEmit')}`, kept('.*')],
    unignored: [`${built}; git rm -q .gitignore; git commit -qm all`, /^retain: it has untracked files/],
  });
  expect(removed).toEqual(['built', 'flagged']);
});

test("a bundle goes if its source map names only tracked files, or the main checkout's is the same", async () => {
  const bundle = (source) => `${buildWith('bundle')}; mkdir dist
    printf 'x\\n//# sourceMappingURL=all.js.map\\n' > dist/all.js
    echo '{"sources":["../node_modules/dep/a.js","../${source}"]}' > dist/all.js.map`;
  const twice = (name, other) =>
    `mkdir -p dist ../repo/dist; echo 1 > dist/${name}; ${other} ../repo/dist/${name}`;
  const removed = await judge({
    mapped: [bundle('src/a.ts'), /^safe_now/],
    orphaned: [bundle('src/deleted.ts'), kept('all.js.*')],
    appended: [`${bundle('src/a.ts')}; echo mine >> dist/all.js`, kept('all.js.*')],
    same: [twice('one.js', 'echo 1 >'), /^safe_now/],
    different: [twice('two.js', 'echo 2 >'), kept('two.js')],
    lent: [twice('three.js', 'ln -s "$PWD/dist/three.js"'), kept('three.js')],
  });
  expect(removed).toEqual(['mapped', 'same']);
});
