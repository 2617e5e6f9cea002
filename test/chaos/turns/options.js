import { parseArgs } from 'node:util';
import { SHIPPED } from '../../agents/programs/all.js';

const USAGE = `usage: npm run chaos:turns -- [--program NAME[,NAME...]] [--actions N] [--agents N] [--seed N]
--actions (200) and --agents (2) count for each program. Without --program, all walk at once: ${SHIPPED.join(', ')}.`;

function refuse() {
  console.error(USAGE);
  process.exit(2);
}

export function readOptions() {
  const options = {
    program: { type: 'string' },
    actions: { type: 'string', default: '200' },
    agents: { type: 'string', default: '2' },
    seed: { type: 'string', default: `${Date.now() % 100_000}` },
  };
  let values;
  try {
    ({ values } = parseArgs({ options }));
  } catch {
    refuse();
  }
  const programs = [...new Set(values.program?.split(',') ?? SHIPPED)];
  const [actions, agents] = [values.actions, values.agents].map(Number);
  if (
    !programs.every((program) => SHIPPED.includes(program)) ||
    ![actions, agents].every((count) => Number.isInteger(count) && count > 0)
  )
    refuse();
  return { programs, actions, agents: Math.min(agents, actions), seed: values.seed };
}
