// The actions that kill. The walk goes on at once, so other actions meet an agent that is ending or starting.
import { commandOf, signal, statOf, until } from '../../support/processes.js';
import { stir } from './prompting.js';

function keeperOf({ pid }) {
  const parent = statOf(pid)?.parent;
  return commandOf(parent).includes('-keeper.cjs') ? parent : undefined;
}

/** Marks the agent as disturbed until it has a launch for which `isNew` holds. */
function expectRelaunch(agent, isNew) {
  agent.note('disturbance', { by: 'kill', isStrike: true });
  agent.kills += 1;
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

/** Undefined if it does not run. */
async function strike(agent, kill) {
  const { state } = await agent.look();
  const launch = await agent.launch();
  const keeper = launch && keeperOf(launch);
  if (!keeper) return undefined;
  kill(launch, keeper);
  return `while ${state}`;
}

const inTurn = (act) => async (agent, random) => {
  await stir(agent, random);
  return (await act(agent, random)) ?? 'not running';
};

export const crashProgram = (agent, random) =>
  strike(agent, ({ pid, pids, generationId }) => {
    for (const victim of random.chance(0.5) ? [pid] : pids) signal(victim, 'SIGKILL');
    expectRelaunch(agent, (launch) => launch.generationId !== generationId);
  });

export const killProgram = inTurn(crashProgram);

/** One keeper holds the terminals of all agents. */
function endKeeper({ world }, keeper) {
  signal(keeper, 'SIGKILL');
  for (const agent of world.agents) expectRelaunch(agent, (launch) => keeperOf(launch) !== keeper);
}

export const killKeeper = inTurn((agent) => strike(agent, (_, keeper) => endKeeper(agent, keeper)));

/** As near to a power cut as signals come. */
export const killAllAtOnce = (agent, random) =>
  strike(agent, ({ pids }, keeper) => {
    killSupervisor(agent, random);
    endKeeper(agent, keeper);
    for (const pid of pids) signal(pid, 'SIGKILL');
  });

export const killAll = inTurn(killAllAtOnce);

export function killSupervisor(agent, random) {
  agent.track(agent.world.killSupervisor(random.between(0, 1000)));
}
