import * as tenure from '../../../dist/index.js';

const brief = (entry) =>
  JSON.stringify(entry, (key, value) => {
    if (key === 'history') return value.slice(-4);
    return typeof value === 'string' && value.length > 160 ? `${value.slice(0, 160)}…` : (value ?? undefined);
  });

export async function printViolations(agent, seed, violations) {
  const [screen, events] = await Promise.all([
    tenure.peek({ task: agent.name }),
    tenure.events({ agent: agent.name, lines: 15 }),
  ]);
  const lines = [
    ...violations.map(({ rule, detail }) => `VIOLATION ${rule}: ${agent.name}, seed ${seed}: ${detail}`),
    `-- the end of ${agent.world.path('journals', `${agent.name}.jsonl`)}`,
    ...agent.journal.slice(-30).map(brief),
    '-- its screen',
    screen.text?.replace(/\n{2,}/g, '\n') ?? screen.message,
    '-- its events',
    ...(events.events?.map(brief) ?? [events.message]),
  ];
  console.log(`${lines.join('\n')}\n`);
}

/** The rows of the tally that an entry counts for. */
function rowsOf(entry, ended) {
  switch (entry.type) {
    case 'action':
      return ['actions', `actions: ${entry.name}`];
    case 'result':
      return entry.name === 'answer' ? [] : [`actions: ${entry.name}: ${entry.result}`];
    case 'answer':
      return [`answers: ${entry.way}: ${entry.isTaken ? 'answered' : (entry.code ?? entry.status)}`];
    case 'prompt':
      return ['prompts', `prompts: ${entry.isCommand ? 'slash command' : `the model is to ${entry.plan}`}`];
    case 'claim':
      if (!(entry.outcome || entry.isRefused) || ended.has(entry.number)) return [];
      ended.add(entry.number);
      return [`outcomes: ${entry.outcome ?? `not typed: ${entry.code ?? entry.status}`}`];
    case 'request':
      return ['requests to the model', ...(entry.continuation ? ['requests to the model: to go on'] : [])];
    case 'usage':
      return [
        `readings of usage${entry.isQuiet ? ' after a quiet turn' : ''}${entry.unknown.length > 0 ? ', partly unknown' : ''}`,
      ];
    case 'unpublish':
      return [`at the end: ${entry.status}`];
    case 'help':
      return [`seen to: ${entry.need}`];
    default:
      return [];
  }
}

export function printTally(programs, agents) {
  const ended = new Set();
  const tally = {};
  for (const { program, journal, world } of agents) {
    const own = new Set(journal.map(({ number }) => number));
    const runs = world.runs().flatMap((number) => (own.has(number) ? 'runs of the tool' : []));
    for (const row of [...journal.flatMap((entry) => rowsOf(entry, ended)), ...runs])
      (tally[row] ??= programs.map(() => 0))[programs.indexOf(program)] += 1;
  }
  const print = (cells, name) =>
    console.log(`${cells.map((cell) => `${cell}`.padStart(9)).join('')}  ${name}`);
  print(programs, '');
  for (const row of Object.keys(tally).sort()) print(tally[row], row);
}
