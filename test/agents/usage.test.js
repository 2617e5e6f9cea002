import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openTop } from '../frontends/top/support.js';
import { until } from '../support/processes.js';
import { flagsOf, PROGRAMS, rig } from './support/rig.js';
import { launched, tool } from './support/turns.js';

const COUNTS = ['inputTokens', 'cachedInputTokens', 'outputTokens'];
const sumOf = (rows) =>
  Object.fromEntries(COUNTS.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));
/** Codex records its request for a title nowhere, and Claude Code only when it leaves a conversation. */
const withoutTitles = (spent) => spent.filter(({ isChore }) => !isChore);
const recordedBy = (program, spent) => (program === 'codex' ? withoutTitles(spent) : spent);

/** The mock's count may still grow, so both sides are asked again until they agree. */
async function expectUsage(box, name, wanted) {
  const difference = async () => {
    const { status, usage } = await box.json(['usage', name]);
    const own = sumOf(wanted());
    return { status, off: COUNTS.map((count) => (usage[0][count] ?? NaN) - own[count]) };
  };
  await expect.poll(difference, { timeout: 60_000 }).toEqual({ status: 'ok', off: [0, 0, 0] });
}

const untilFinished = (box, name) => box.untilRow(`dev3.${name}`, ({ hold }) => hold?.code === 'finished');

async function say(box, ...prompts) {
  for (const prompt of prompts) expect(await box.ask(prompt)).toMatchObject({ status: 'done' });
}

test('claude: usage is the count of the model, through subagents, /clear, a restart and unpublish', async () => {
  const box = await launched('claude');
  const subagent = (prompt) => tool('Agent', { description: 'help', prompt, run_in_background: false });
  await say(box, 'TWICE RUN sh -c true', subagent(subagent('RUN sh -c true')), '/compact');
  await expectUsage(box, 'pine', () => withoutTitles(box.spent));
  const { inputTokens, outputTokens } = sumOf(withoutTitles(box.spent));
  const top = await openTop(box);
  await top.shows(new RegExp(`TODAY[^]*pine .* ${inputTokens + outputTokens} `));

  await say(box, '/clear', 'one');
  await box.ok(['restart', 'pine']);
  await say(box, 'two');
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  fs.rmSync(box.path('home/.claude/projects'), { recursive: true });
  await expectUsage(box, 'pine', () => box.spent);
  const { usage } = await box.ok(['usage', '--by', 'model']);
  expect(usage).toMatchObject([{ model: box.spent[0].model, ...sumOf(box.spent) }]);
  expect(usage[0].costUsd).toBeGreaterThan(0);
});

test('codex: usage is the count of the model, through subagents, a review, a side chat and a killed keeper', async () => {
  const box = await launched('codex');
  const spawn = (name, message) => tool('collaboration.spawn_agent', { task_name: name, message });
  await say(box, spawn('outer', spawn('inner', 'SAY deep')));
  await box.untilPrompted('SAY deep');
  await box.untilAgent(({ activity }) => !activity.background);
  await say(box, '/compact', '/review it');
  await expectUsage(box, 'pine', () => withoutTitles(box.spent));

  box.killKeepers();
  await box.untilNoKeeper();
  await box.ok(['restart', 'pine']);
  await say(box, 'RUN true');
  await box.draft('/side');
  await box.press('enter');
  await box.shows(/Side from main/);
  await box.draft('aside');
  await box.press('enter');
  await box.shows(/echo aside/);
  await expectUsage(box, 'pine', () => withoutTitles(box.spent));

  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  fs.rmSync(box.path('home/.codex/sessions'), { recursive: true });
  const { usage } = await box.ok(['usage', 'pine']);
  expect(usage).toMatchObject([{ ...sumOf(withoutTitles(box.spent)), costUsd: null }]);
});

describe.each(PROGRAMS)('%s', (program) => {
  test('a conversation that began by hand is counted from where a job, or a fork, takes it up', async () => {
    const box = await rig(program);
    await box.trustRepo();
    const isClaude = program === 'claude';
    const json = isClaude ? 'claude -p --output-format json' : 'codex exec --json';
    const output = JSON.stringify(await box.sh(`cd repo; ${json} before </dev/null`));
    const [, id] = /(?:session|thread)_id\W+([0-9a-f-]{36})/.exec(output);

    // It waits until the keeper has seen it, as any real model's answer would.
    const byHand = box.spent.length;
    const hold = `HOLD ${box.path('go')}`;
    box.runWith('oak', isClaude ? ['-p', '--resume', id, hold] : ['exec', 'resume', id, hold]);
    await box.upOnce();
    await until(() => fs.existsSync(box.hostPath('usage/conversations', id)));
    box.write('go', '');
    await untilFinished(box, 'oak');
    const byOak = box.spent.slice(byHand);
    expect(byOak).not.toEqual([]);

    box.runWith('pine', isClaude ? [...flagsOf(program), '--resume', id, '--fork-session'] : ['fork', id]);
    await box.upOnce();
    await box.answer('pine', 'forked');
    await box.ok(['stop', 'pine']);
    const byPine = box.spent.slice(byHand + byOak.length);
    await box.sh(`cd repo; ${json} ${isClaude ? '--resume' : 'resume'} ${id} after </dev/null`);
    await expectUsage(box, 'oak', () => recordedBy(program, byOak));
    await expectUsage(box, 'pine', () => recordedBy(program, byPine));
    if (isClaude) expect((await box.ok(['usage'])).total.costUsd).toBeGreaterThan(0);
  });
});
