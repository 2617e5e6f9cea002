import { setTimeout as delay } from 'node:timers/promises';
import { insist } from './actors.js';
import { lives } from './referee.js';
import { HOST, MANNERS } from './world.js';

/** Grows one tree after another, and removes each by its root while publishers still add to it. */
export async function growAndFell(run, random) {
  const { world, referee, counts } = run;
  for (let generation = 1; run.isFaulting; generation += 1) {
    const root = `root${generation}`;
    const [tried, published] = [[], [root]];
    let isFelled = false;
    const publish = (identity, ...nodes) => {
      const task = { name: 'one', kind: random.pick(['pty', 'exec']), manner: random.pick(MANNERS) };
      const input = world.spec(identity, generation, [task], ...nodes);
      // A repeat may find the retired spec of its own first try.
      const answers = [
        'published',
        'unchanged',
        ...(identity === root ? [] : ['invalid-spec', 'generation-conflict']),
      ];
      return insist(run, ['agent', 'publish', '--spec', '-', '--expect-absent'], answers, { input });
    };
    const grow = async (side) => {
      for (let count = 1; !isFelled && count <= 4; count += 1) {
        const identity = `${root}-${side}${count}`;
        tried.push(identity);
        const { status } = await publish(identity, `owner "${HOST}.${random.pick(published)}"`);
        counts[status === 'error' ? 'children refused' : 'children published'] += 1;
        if (status !== 'error') published.push(identity);
      }
    };
    const check = () => {
      for (const identity of [root, ...tried]) {
        if (referee.readSpec(identity) !== undefined)
          referee.violate(12, `${identity} is declared after the removal of ${root}`);
        for (const report of referee.readReports())
          if (report.identity === identity && lives(report))
            referee.violate(12, `pid ${report.pid} of ${identity} lives after the removal of ${root}`);
        referee.noteRemoved(identity, generation);
      }
    };

    await publish(root);
    const growing = ['left', 'right'].map(grow);
    await delay(random.between(0, 2500));
    const { timesForgotten } = run;
    const { code } = await insist(
      run,
      ['agent', 'retire', `${HOST}.${root}`, '--unpublish'],
      ['removed', 'unchanged', 'not-found'],
      {
        passing: ['retirement-pending', 'runtime-unknown'],
      },
    );
    // `git clean` takes a seat that is empty, too, and then a repeat finds nothing of the name.
    if (code && run.timesForgotten === timesForgotten) referee.violate(0, `${root} was not found`);
    check();
    isFelled = true;
    await Promise.all(growing);
    check();
    counts['trees removed'] += 1;
  }
}
