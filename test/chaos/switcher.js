import { setTimeout as delay } from 'node:timers/promises';
import { insist } from './actors.js';
import { lives } from './referee.js';
import { HOST, MANNERS } from './world.js';

const NOT_YET = ['retirement-pending', 'runtime-unknown', 'lock-timeout', 'timeout'];

/** Runs a command for several agents until it is not killed. Gives its rows, each of which has one of these answers. */
export async function rowsOf({ world, referee }, args, answers) {
  for (;;) {
    const result = await world.tenure('writer', args);
    if (!result) continue;
    const rows = result.agents ?? [result];
    for (const { busId, status, code = status, message } of rows)
      if (![...answers, ...NOT_YET].includes(code))
        referee.violate(0, `${args.join(' ')}: ${busId}: ${code}: ${message}`);
    return rows;
  }
}

/** Repeats it until every row has one of the `wanted` answers. */
async function insistOnRows(run, args, wanted, passing = []) {
  while (!(await rowsOf(run, args, [...wanted, ...passing])).every(({ status }) => wanted.includes(status)))
    await delay(50);
}

/** Stops, starts, restarts and removes several agents with one command each time. */
export async function switchTogether(run, identities, random) {
  const { world, referee, counts } = run;
  const alive = () => referee.readReports().filter((one) => identities.includes(one.identity) && lives(one));
  for (let generation = 1; run.isFaulting; generation += 1) {
    for (const identity of identities) {
      const task = { name: 'one', kind: random.pick(['pty', 'exec']), manner: random.pick(MANNERS) };
      const input = world.spec(identity, generation, [task]);
      await insist(run, ['agent', 'publish', '--spec', '-', '--expect-absent'], ['published', 'unchanged'], {
        input,
      });
      referee.furnishSeat(identity);
    }
    // A task that crashes, or is killed, does not come back.
    const launch = (command, ...answers) =>
      rowsOf(run, [command, ...identities, '--settle', '0s', '--timeout', '5s'], [...answers, 'not-running']);
    for (let round = 0; round < 2 && run.isFaulting; round += 1) {
      await launch('restart', 'restarted', 'skipped');
      counts['restarts of several'] += 1;
      await insistOnRows(run, ['stop', ...identities], ['stopped']);
      for (const waitMs of [0, random.between(0, 500)]) {
        await delay(waitMs);
        for (const { pid, id } of alive()) referee.violate(0, `pid ${pid} of ${id} lives after its stop`);
      }
      counts['stops of several'] += 1;
      await launch('start', 'started', 'running');
    }
    const busIds = identities.map((identity) => `${HOST}.${identity}`);
    await insistOnRows(run, ['rm', ...busIds], ['removed', 'unchanged'], ['skipped']);
    for (const identity of identities) referee.checkRemoved(identity, generation);
    counts['removals of several'] += 1;
  }
}
