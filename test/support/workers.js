import { sandbox, task } from './sandbox.js';

const AUTHOR = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
  [`GIT_${role}_NAME`, 'Ada'],
  [`GIT_${role}_EMAIL`, 'ada@example.com'],
]);

/** A sandbox with the repository `app`, whose first commit has what `script` makes. */
export async function withRepository(script = 'seq 20 > numbers') {
  const box = sandbox({ env: Object.fromEntries(AUTHOR) });
  await box.sh(`git init -qb main app; cd app; ${script}; git add -A; git commit -qm first`);
  return box;
}

/** Declares an agent whose worktree of `app` is the folder of its name. */
export function declareWorker(box, name, ...nodes) {
  box.declare(
    name,
    `workspace "${box.path(name)}" worktree-of="${box.path('app')}"`,
    task('exec', 'main', 'exec sleep 600'),
    ...nodes,
  );
}
