// Walks all agents at once in one catalog, and prints what came of it. main.js starts this offline.
import fs from 'node:fs';
import { FREE } from '../../agents/support/apis/parts.js';
import { startModelServer } from '../../agents/support/model-server.js';
import { Agent } from './agent.js';
import { Model } from './model.js';
import { findStacks } from './referee.js';
import { remove } from './removal.js';
import { printTally, printViolations } from './report.js';
import { walk } from './walk.js';
import { World } from './world.js';

const { programs, actions, agents: agentCount, seed } = JSON.parse(process.argv[2]);
console.log(`seed ${seed}: ${actions} actions on ${agentCount} agents, for each of ${programs.join(', ')}`);

const model = new Model();
const ignore = () => undefined;
// A request for a title does not show whose it is.
const server = await startModelServer(ignore, ignore, (request) => model.reply(request), FREE);
const world = new World(server, programs);
const agents = programs.flatMap((program) =>
  Array.from(
    { length: agentCount },
    (_, index) => new Agent(world, model, program, `${program}${index + 1}`, index % 2 === 0),
  ),
);
await world.start(agents);

/** Gives the violations of all agents. */
async function forEach(act) {
  const found = agents.map(async (agent, index) => {
    const violations = await act(agent, index);
    if (violations.length > 0) await printViolations(agent, seed, violations);
    return violations;
  });
  return (await Promise.all(found)).flat();
}

const shareOf = (index) => Math.floor((actions + (index % agentCount)) / agentCount);
const found = await forEach((agent, index) => walk(agent, seed, shareOf(index)));
if (found.length === 0) found.push(...(await forEach((agent) => remove(agent, seed))));
// This also sees a process that has dropped its agent's name.
const left = found.length === 0 ? world.otherCommands() : [];
await world.stop();
server.close();

const ofAll = [
  ...left.map((command) => ({ rule: 'after removal', detail: `${command} still ran` })),
  ...findStacks(world.keepersLog()),
];
for (const { rule, detail } of ofAll) console.log(`VIOLATION ${rule}: ${detail}`);
const count = found.length + ofAll.length;
printTally(programs, agents);
console.log(`${count} violations with seed ${seed}, in ${Math.round(process.uptime())} s`);
if (count > 0) console.log(`the folder is kept: ${world.folder}`);
else fs.rmSync(world.folder, { recursive: true, force: true });
// An agent that was stopped at a violation may still have calls under way.
process.stdout.write('', () => process.exit(count > 0 ? 1 : 0));
