import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { HOST, MANNERS } from './world.js';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** Repeats a command word for word until it gives one of the `wanted` answers, as a publisher would. */
export async function insist({ world, referee }, args, wanted, { input, passing = [] } = {}) {
  for (;;) {
    const result = await world.tenure('writer', args, input);
    const answer = result?.code ?? result?.status;
    if (wanted.includes(answer)) return result;
    if (result && ![...passing, 'lock-timeout'].includes(answer))
      referee.violate(0, `${args.join(' ')}: ${answer}: ${result.message}`);
    await delay(50);
  }
}

function publish(run, input, previous, wanted = ['published', 'unchanged']) {
  const expectation = previous === undefined ? ['--expect-absent'] : ['--expect-sha256', sha256(previous)];
  return insist(run, ['agent', 'publish', '--spec', '-', ...expectation], wanted, { input });
}

/** Publishes, retires and unpublishes one name over and over, by each of the ways there are. */
export async function liveAndRetire(run, identity, random) {
  const { world, referee, counts } = run;
  const busId = `${HOST}.${identity}`;
  const notYet = { passing: ['retirement-pending', 'runtime-unknown'] };

  for (let generation = 1; run.isFaulting; generation += 1) {
    const tasks = ['one', 'two']
      .slice(0, random.pick([1, 2]))
      .map((name) => ({ name, kind: random.pick(['pty', 'exec']), manner: random.pick(MANNERS) }));
    const running = world.spec(identity, generation, tasks);
    // The retired spec may leave out a task that still runs.
    const retired = world.spec(identity, generation, tasks.slice(0, 1), 'retired #true');
    await publish(run, running);
    if (referee.readSpec(identity) !== running)
      referee.violate(3, `the publish of ${busId} was acknowledged but is not there`);
    referee.furnishSeat(identity);
    await delay(random.chance(0.3) ? 0 : random.between(0, 900));

    const { timesForgotten } = run;
    const remove = async (args) => {
      const { status, actualSha256 } = await insist(
        run,
        args,
        ['removed', 'unchanged', 'generation-conflict'],
        notYet,
      );
      // A repeat knows its own edit by a note in .tenure/. Without that, a publisher has to read the spec again.
      if (status === 'generation-conflict' && run.timesForgotten > timesForgotten && actualSha256)
        return remove([...args.slice(0, -1), actualSha256]);
      if (status === 'generation-conflict') referee.violate(0, `${args.join(' ')}: ${status}`);
      referee.checkRemoved(identity, generation);
      return status;
    };
    const way = random.pick(['retire --unpublish', 'retire --wait', 'supervisor']);
    if (way !== 'retire --unpublish') await publish(run, retired, running);
    if (way === 'retire --wait')
      await insist(run, ['agent', 'retire', busId, '--wait'], ['retirement-complete'], notYet);
    const unpublish = ['agent', 'unpublish', busId, '--expect-sha256', sha256(retired)];
    const commands =
      way === 'retire --unpublish'
        ? [['agent', 'retire', busId, '--unpublish', '--expect-sha256', sha256(running)]]
        : Array(random.pick([1, 1, 2])).fill(unpublish);
    const removals = (await Promise.all(commands.map(remove))).filter(
      (status) => status === 'removed',
    ).length;
    if (removals > 1) referee.violate(0, `${busId} was removed twice`);
    counts[removals > 0 ? 'unpublishes answered removed' : 'unpublishes finished by a repeat'] += 1;
  }
}

export const ledgerSpec = (world, entries) =>
  world.spec(
    'ledger',
    0,
    [{ kind: 'exec', name: 'one', manner: 'plain' }],
    `description "${entries}"`,
    'desired-state "suspended"',
  );

/** Adds entries to one shared spec by compare-and-swap. Gives those that were acknowledged. */
export async function keepLedger(run, name, random) {
  const acknowledged = [];
  for (let count = 1; run.isFaulting; count += 1) {
    const previous = run.referee.readSpec('ledger');
    const entry = `${name}-${count};`;
    const next = ledgerSpec(run.world, /description "(.*)"/.exec(previous)[1] + entry);
    const { status } = await publish(run, next, previous, ['published', 'unchanged', 'generation-conflict']);
    if (status !== 'generation-conflict') acknowledged.push(entry);
    run.counts[
      status === 'generation-conflict' ? 'contended publishes refused' : 'contended publishes acknowledged'
    ] += 1;
    await delay(random.between(0, 1500));
  }
  return acknowledged;
}

/** Starts a supervisor whenever there is none. */
export async function superviseForever(run) {
  while (run.isSupervised) {
    run.counts['supervisors started'] += 1;
    const result = await run.world.tenure('supervisor', ['up', '--interval', '5s']);
    if (result?.code === 'supervisor-running')
      run.counts['supervisors of new killed'] += run.world.killBackgroundSupervisors();
    else if (result && run.isSupervised)
      run.referee.violate(
        result.status === 'ok' ? 4 : 0,
        `the supervisor ended: ${result.message ?? 'it was signalled'}`,
      );
  }
}

/** A second reconciler, to race the resident one. */
export async function reconcileOnTheSide(run, random) {
  while (run.isFaulting) {
    const result = await run.world.tenure('supervisor', ['up', '--once']);
    if (result && !['ok', 'failed'].includes(result.status))
      run.referee.violate(0, `up --once: ${result.message}`);
    await delay(random.between(500, 3000));
  }
}
