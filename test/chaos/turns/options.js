import { parseArgs } from 'node:util';

const PROGRAMS = ['claude', 'codex'];
const USAGE = `usage: npm run chaos:turns -- [--program claude|codex] [--actions N] [--agents N] [--seed N]
--actions (200) and --agents (4) count for each program. Without --program, both walk at once.`;

function refuse() {
  console.error(USAGE);
  process.exit(2);
}

export function readOptions() {
  const options = {
    program: { type: 'string' },
    actions: { type: 'string', default: '200' },
    agents: { type: 'string', default: '4' },
    seed: { type: 'string', default: `${Date.now() % 100_000}` },
  };
  let values;
  try {
    ({ values } = parseArgs({ options }));
  } catch {
    refuse();
  }
  const programs = PROGRAMS.filter((program) => program === (values.program ?? program));
  const [actions, agents] = [values.actions, values.agents].map(Number);
  if (programs.length === 0 || ![actions, agents].every((count) => Number.isInteger(count) && count > 0))
    refuse();
  return { programs, actions, agents: Math.min(agents, actions), seed: values.seed };
}
