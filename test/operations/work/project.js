import fs from 'node:fs';
import { sandbox, snapshot, task } from '../../support/sandbox.js';

/** A sandbox with a repository in app/, whose agents get their worktrees in app.worktrees/. */
export async function project(script = '') {
  const box = sandbox();
  box.write(
    'home/.gitconfig',
    '[user]\nname = T\nemail = t@example.invalid\n[protocol "file"]\nallow = always\n',
  );
  await box.sh(`git init -q -b main app; cd app
    echo one > a.txt; echo two > b.txt; printf '.env\\n*.log\\nnode_modules\\n' > .gitignore
    echo .env > .worktreeinclude; echo KEY=1 > .env; git add .; git commit -qm first; ${script}`);
  const tree = (name, ...below) => box.path('app.worktrees', name, ...below);
  const folderOf = (name) => (name === 'app' ? box.path('app') : tree(name));
  const shIn = async (name, commands) => (await box.sh(commands, { cwd: folderOf(name) })).trimEnd();
  const worktree = (properties = '') => `workspace worktree-of="${box.path('app')}" ${properties}`;
  return Object.assign(box, {
    tree,
    worktree,
    /** Runs a script in the user's checkout, `app`, or in an agent's worktree. */
    in: shIn,
    async agent(name, ...nodes) {
      box.declare(name, worktree(), sleeper, ...nodes);
      await box.upOnce();
    },
    commit: (name, file, text = name) =>
      shIn(name, `echo ${text} > ${file}; git add ${file}; git commit -qm ${file}`),
    /** All that git and the disk say of a checkout. */
    stateOf: async (name) => [
      await shIn(
        name,
        'git rev-parse HEAD; git symbolic-ref HEAD; git status --porcelain; git diff --cached',
      ),
      snapshot(folderOf(name), (path) => path === '.git'),
    ],
    /** What a user sees of the repository's worktrees and branches. */
    listed: async () => [
      await shIn(
        'app',
        'git worktree list --porcelain | grep ^worktree; git branch; git config --local --list',
      ),
      fs.readdirSync(box.root).filter((name) => name.startsWith('app')),
    ],
    holdOf: async (name) => (await box.row(`dev3.${name}.main`)).hold,
  });
}

export const sleeper = task('exec', 'main', 'echo $$ >> $TENURE_SEAT/main.pids; exec sleep 600');

/** A command that says when it has begun, and goes on once the file `go` is in the agent's seat. */
export const WAITS = 'echo $$ >> $TENURE_SEAT/waits.pids; until [ -e $TENURE_SEAT/go ]; do sleep 0.05; done';
