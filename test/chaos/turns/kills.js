// The actions that kill. The walk goes on at once, so other actions meet an agent that is ending or starting.
import { commandOf, signal, statOf, until } from '../../support/processes.js';
import { stir } from './prompting.js';

function keeperOf({ pid }) {
  const parent = statOf(pid)?.parent;
  return commandOf(parent).includes('-keeper.cjs') ? parent : undefined;
}

/** Marks the agent as disturbed until it has a launch for which `isNew` holds. */
function expectRelaunch(agent, isNew) {
  agent.note('disturbance', { by: 'kill' });
  agent.relaunchesDue += 1;
  const hasCome = async () => {
    const launch = await agent.launch();
    return launch && keeperOf(launch) && isNew(launch);
  };
  const note = () => {
    agent.note('disturbance', { by: 'kill' });
    agent.relaunchesDue -= 1;
  };
  agent.track(until(hasCome, 'the next launch').then(note));
}

async function strike(agent, random, kill) {
  await stir(agent, random);
  const { state } = await agent.look();
  const launch = await agent.launch();
  const keeper = launch && keeperOf(launch);
  if (!keeper) return 'not running';
  kill(launch, keeper);
  return `while ${state}`;
}

export const killProgram = (agent, random) =>
  strike(agent, random, ({ pid, pids, generationId }) => {
    for (const victim of random.chance(0.5) ? [pid] : pids) signal(victim, 'SIGKILL');
    expectRelaunch(agent, (launch) => launch.generationId !== generationId);
  });

/** One keeper holds the terminals of all agents. */
function endKeeper({ world }, keeper) {
  signal(keeper, 'SIGKILL');
  for (const agent of world.agents) expectRelaunch(agent, (launch) => keeperOf(launch) !== keeper);
}

export const killKeeper = (agent, random) => strike(agent, random, (_, keeper) => endKeeper(agent, keeper));

/** As near to a power cut as signals come. */
export const killAll = (agent, random) =>
  strike(agent, random, ({ pids }, keeper) => {
    killSupervisor(agent, random);
    endKeeper(agent, keeper);
    for (const pid of pids) signal(pid, 'SIGKILL');
  });

export function killSupervisor(agent, random) {
  agent.track(agent.world.killSupervisor(random.between(0, 1000)));
}
