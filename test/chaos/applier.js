import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { HOST, MANNERS } from './world.js';

const ASSET = 'persona.md';
const SETTLED = ['published', 'unchanged', 'removed'];
const PASSING = ['retirement-pending', 'runtime-unknown', 'lock-timeout'];

/** Repeats the apply word for word until every row is settled. Nobody else writes these agents, so no conflict is right. */
async function applyUntilSettled({ world, referee, counts }, folder, identities, onRemoved) {
  const args = ['apply', folder, '--set', 'chaos', '--prune', '--allow-empty'];
  for (; ; await delay(50)) {
    const result = await world.tenure('writer', args);
    counts[result ? 'applies answered' : 'applies killed'] += 1;
    if (!result) continue;
    for (const { busId, status, code = status, message } of result.agents ?? [result]) {
      const identity = busId?.slice(HOST.length + 1);
      if (![...SETTLED, ...PASSING].includes(code))
        referee.violate(0, `apply: ${busId}: ${code}: ${message}`);
      if (busId && !identities.includes(identity)) referee.violate(0, `apply took ${busId} for its own`);
      if (status === 'removed') onRemoved(identity);
    }
    if (result.status === 'ok') return;
  }
}

/** Adds agents to a folder, changes them and drops them, with an `apply --prune` after each round. The last drops all. */
export async function applyAndPrune(run, identities, random) {
  const { world, referee, counts } = run;
  const folder = join(world.folder, 'fleet');
  const source = (identity, ...parts) => join(folder, 'agents', HOST, identity, ...parts);
  const wanted = new Map();
  fs.mkdirSync(folder);

  for (let round = 1; run.isFaulting || wanted.size > 0; round += 1) {
    const dropped = new Map();
    for (const identity of identities) {
      if (wanted.has(identity) && (!run.isFaulting || random.chance(0.5))) {
        dropped.set(identity, wanted.get(identity).generation);
        wanted.delete(identity);
        fs.rmSync(source(identity), { recursive: true });
      } else if (run.isFaulting) {
        const task = { name: 'one', kind: random.pick(['pty', 'exec']), manner: random.pick(MANNERS) };
        const { generation, tasks } = wanted.get(identity) ?? { generation: round, tasks: [task] };
        const spec = world.spec(identity, generation, tasks, `description "${round}"`);
        wanted.set(identity, { generation, tasks, spec });
        world.write(source(identity, 'agent.kdl'), spec);
        world.write(source(identity, ASSET), `${round}`);
      }
    }
    const checkRemoved = (identity) => referee.checkRemoved(identity, dropped.get(identity));
    await applyUntilSettled(run, folder, identities, (identity) => {
      counts['prunes answered removed'] += 1;
      checkRemoved(identity);
    });
    for (const identity of dropped.keys()) checkRemoved(identity);
    for (const [identity, { spec }] of wanted)
      if (
        referee.readSpec(identity) !== spec ||
        fs.readFileSync(world.seat(identity, ASSET), 'utf8') !== `${round}`
      )
        referee.violate(3, `the apply of ${identity} was acknowledged but is not there`);
    for (const identity of wanted.keys()) referee.furnishSeat(identity);
    await delay(random.chance(0.3) ? 0 : random.between(0, 900));
  }
}
