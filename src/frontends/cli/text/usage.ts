import type { TokenCounts, UsageFigures } from '../../../operations/usage/figures.js';
import operation from '../../../operations/usage/usage.js';
import { defineCommand } from '../command.js';
import { printTable, say, sayAside } from '../output.js';

const COUNTS: (keyof TokenCounts)[] = ['inputTokens', 'cachedInputTokens', 'outputTokens'];

function cellsOf(figures: UsageFigures): string[] {
  const counts = COUNTS.map((name) => {
    const known = (figures[name] ?? figures.atLeast?.[name])?.toLocaleString('en');
    return known === undefined ? '?' : figures[name] === null ? `>=${known}` : known;
  });
  const { costUsd } = figures;
  return [...counts, costUsd === null ? '-' : `$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`];
}

export default defineCommand(operation, {
  print({ by, usage, total, unknown }) {
    const rows = usage.map((row) => [row[by] ?? 'unknown', ...cellsOf(row)]);
    if (rows.length > 1) rows.push(['total', ...cellsOf(total)]);
    if (rows.length > 0) printTable([by.toUpperCase(), 'INPUT', 'CACHED', 'OUTPUT', 'COST'], rows);
    else if (unknown.length === 0) say('no tokens were spent');
    for (const { agent, message } of unknown)
      sayAside({ text: `unknown${agent === null ? '' : ` for ${agent}`}: `, colour: 'yellow' }, message);
  },
});
