// How far the real Claude Code and Codex get past a budget, with a model that answers at once and never ends a turn.
import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { flagsOf } from '../agents/support/rig.js';
import { RESPONSE_TOKENS, spendForEver } from '../agents/support/spender.js';
import { median } from './fleet.js';
import { RealFleet } from './real-fleet.js';
import { figure, printTable } from './report.js';

const BUDGET_RESPONSES = 30;
const SCENES = { 'A tool loop': 'LOOP', 'The same, and in 4 subagents': 'FAN 4' };
// Longer than any step by which a keeper ends the spending.
const QUIET_MS = 5000;

const answeredAtMs = [];
const fleet = await RealFleet.open((request) => {
  if (!request.isCancelled()) answeredAtMs.push(performance.now());
  return spendForEver(request);
});

/** By the mock model's own count, which also has the responses that no transcript recorded. */
async function overshoot(name, program, prompt) {
  const budget = BUDGET_RESPONSES * RESPONSE_TOKENS;
  fleet.declare(
    name,
    `workspace "${fleet.repo}"`,
    `argv ${[program, ...flagsOf(program)].map((word) => `"${word}"`).join(' ')}`,
    'trust #true',
    `budget { tokens ${budget} }`,
  );
  await fleet.time(fleet.tenure('up', '--once'));
  fleet.server.spent.length = answeredAtMs.length = 0;
  const [file, ...args] = fleet.tenure('prompt', name, prompt, '--wait');
  const said = await new Promise((resolve) =>
    execFile(file, args, { env: fleet.env }, (_, out, error) => resolve(out + error)),
  );
  if (!said.includes('budget')) throw new Error(`${name} did not end at its budget: ${said}`);
  while (performance.now() - answeredAtMs.at(-1) < QUIET_MS) await delay(100);
  const responses = fleet.server.spent.filter(({ isChore }) => !isChore);
  const tokens = responses.reduce(
    (sum, { inputTokens, outputTokens }) => sum + inputTokens + outputTokens,
    0,
  );
  await fleet.time(fleet.tenure('agent', 'suspend', name, '--reason', 'measured'));
  return {
    responses: Math.ceil((tokens - budget) / RESPONSE_TOKENS),
    ms: answeredAtMs.at(-1) - answeredAtMs[BUDGET_RESPONSES - 1],
  };
}

try {
  const rows = [];
  for (const program of ['claude', 'codex'])
    for (const [scene, prompt] of Object.entries(SCENES)) {
      const runs = [];
      for (let round = 0; round < Number(process.argv[2]); round += 1)
        runs.push(await overshoot(`a${rows.length}-${round}`, program, prompt));
      const counts = runs.map(({ responses }) => responses);
      const longestMs = Math.max(...runs.map(({ ms }) => ms));
      rows.push([`${program}: ${scene}`, median(counts), Math.max(...counts), figure(longestMs, 'ms')]);
    }
  printTable(['Responses past a budget', 'median', 'most', 'longest until the last'], rows);
} finally {
  await fleet.destroy();
}
