import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { lives } from './referee.js';
import { rowsOf } from './switcher.js';

// A merge is `busy` if the agent's task was replaced meanwhile.
const PASSING = ['runtime-unknown', 'lock-timeout', 'timeout', 'busy'];

/** Takes one agent after another from `new` through `merge` to `rm`, and does its work for it in between. */
export async function workAndMerge(run, random) {
  const { world, referee, counts } = run;
  const repository = join(world.folder, 'repo');
  const git = (folder, ...words) =>
    execFileSync('git', ['-C', folder, ...words], {
      env: { PATH: process.env.PATH, HOME: world.folder },
    }).toString();
  world.write(join(world.folder, '.gitconfig'), '[user]\nname = Chaos\nemail = chaos@example.invalid\n');
  fs.mkdirSync(repository);
  git(repository, 'init', '-q', '-b', 'main');
  git(repository, 'commit', '-q', '--allow-empty', '-m', 'first');

  for (let generation = 1; run.isFaulting; generation += 1) {
    const name = `work${generation}`;
    const forgottenBefore = run.timesForgotten;
    // With .tenure/ goes the record of the worktree, and tenure then leaves that alone.
    const isForgotten = () => run.timesForgotten > forgottenBefore;
    const insist = async (args, wanted) => {
      for (; ; await delay(50)) {
        const result = await world.tenure('writer', args, undefined, repository);
        const answer = result?.code ?? result?.reason ?? result?.status;
        if (wanted.includes(answer)) return result;
        if (!result || PASSING.includes(answer)) continue;
        if (!isForgotten()) referee.violate(0, `${args.slice(0, 2).join(' ')}: ${answer}: ${result.message}`);
        return undefined;
      }
    };

    const program = [
      'sh',
      join(world.folder, 'task.sh'),
      world.reports,
      `${name}.one`,
      `${generation}`,
      'plain',
    ];
    const made = await insist(['new', name, '--', ...program], ['published', 'unchanged']);
    let isMerged = false;
    if (made) {
      world.write(join(made.workspace, name), 'worth keeping\n');
      // So that there is something to rebase on.
      if (random.chance(0.5)) git(repository, 'commit', '-q', '--allow-empty', '-m', 'meanwhile');
      if (await insist(['merge', name, '--commit', name], ['merged', 'unchanged'])) {
        const times = git(repository, 'log', '--format=%H', 'main', '--', name).split('\n').length - 1;
        if (times !== 1)
          referee.violate(11, `the work of ${name} is in the base ${times} times after its merge`);
        counts['merges'] += 1;
        isMerged = true;
      }
    }
    const removal = ['rm', name, ...(isMerged ? [] : ['--keep-work'])];
    // `git clean` takes a seat that is empty, too, and then nothing is left of the name.
    const isGone = ({ status, code }) =>
      ['removed', 'unchanged'].includes(status) || (code === 'not-found' && isForgotten());
    while (!(await rowsOf(run, removal, ['removed', 'unchanged', 'not-found'])).every(isGone))
      await delay(50);
    for (const { identity, pid } of referee.readReports().filter(lives))
      if (identity === name) referee.violate(1, `pid ${pid} of ${name} lives after its removal`);
    referee.noteRemoved(name, generation);
    if (!made) continue;
    if (![repository, made.workspace].some((folder) => fs.existsSync(join(folder, name))))
      referee.violate(11, `the work of ${name} is lost`);
    if (fs.existsSync(made.workspace) && !isForgotten()) referee.violate(11, `rm has left ${made.workspace}`);
  }
}
