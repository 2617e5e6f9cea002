// Reads the docs' table of what works with which program.
import fs from 'node:fs';
import { REPOSITORY } from '../../support/sandbox.js';

export const TITLES = {
  claude: 'Claude Code',
  codex: 'Codex',
  pi: 'Pi',
  opencode: 'OpenCode',
  copilot: 'Copilot CLI',
  gemini: 'Gemini CLI',
};

/** The name of each row's ability. */
const ROWS = {
  Activity: 'activity',
  '`prompt --wait`': 'reply',
  'A prompt that starts with `!`': 'bang',
  '`answer`': 'answer',
  '`interrupt`': 'interrupt',
  '`transcript`': 'transcript',
  '`usage`': 'usage',
  Resuming: 'resume',
  Sleep: 'sleep',
  '`--trust`': 'trust',
  '`mcp #true`': 'mcp',
  'Live conversations in `gc`': 'gc',
};

const page = fs.readFileSync(`${REPOSITORY}docs/reference/coding-agents.md`, 'utf8');
const [, table] = /^## What works with which\n[^|]*((?:\|.*\n)+)/m.exec(page);
const cellsOf = (line) =>
  line
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim());
const [head, , ...rows] = table.trim().split('\n').map(cellsOf);

/** By the name of each ability, whether its cell for this program says yes. */
export function abilitiesOf(program) {
  const column = head.indexOf(TITLES[program]);
  if (column < 0) throw new Error(`the table has no column for ${program}`);
  return Object.fromEntries(rows.map((cells) => [ROWS[cells[0]], /^yes\b/.test(cells[column])]));
}
