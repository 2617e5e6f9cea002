// Walks all agents at once in one catalog, and prints what came of it. main.js starts this offline.
import fs from 'node:fs';
import { startModelServer } from '../../agents/support/model-server.js';
import { Agent } from './agent.js';
import { FREE, Model } from './model.js';
import { findStacks } from './referee.js';
import { printTally, printViolations } from './report.js';
import { walk } from './walk.js';
import { World } from './world.js';

const { programs, actions, agents: agentCount, seed } = JSON.parse(process.argv[2]);
console.log(`seed ${seed}: ${actions} actions on ${agentCount} agents, for ${programs.join(' and for ')}`);

const model = new Model();
const ignore = () => undefined;
// A request for a title does not show whose it is.
const server = await startModelServer(ignore, ignore, (request) => model.reply(request), FREE);
const world = new World(server);
const agents = programs.flatMap((program) =>
  Array.from(
    { length: agentCount },
    (_, index) => new Agent(world, model, program, `${program}${index + 1}`, index % 4 < 2),
  ),
);
await world.start(agents);

const found = await Promise.all(
  agents.map(async (agent, index) => {
    const share = Math.floor((actions + (index % agentCount)) / agentCount);
    const violations = await walk(agent, seed, share);
    if (violations.length > 0) await printViolations(agent, seed, violations);
    return violations;
  }),
);
await world.stop();
server.close();

const stacks = findStacks(world.keepersLog());
for (const { rule, detail } of stacks) console.log(`VIOLATION ${rule}: ${detail}`);
const count = found.flat().length + stacks.length;
printTally(programs, agents);
console.log(`${count} violations with seed ${seed}, in ${Math.round(process.uptime())} s`);
if (count > 0) console.log(`the folder is kept: ${world.folder}`);
else fs.rmSync(world.folder, { recursive: true, force: true });
// An agent that was stopped at a violation may still have calls under way.
process.stdout.write('', () => process.exit(count > 0 ? 1 : 0));
