import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openTop } from '../frontends/top/support.js';
import { until } from '../support/processes.js';
import { flagsOf, PROGRAMS, rig } from './support/rig.js';
import { addConfig, addSettings, launched, tool } from './support/turns.js';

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

test('claude: the ledger follows a transcript that EnterWorktree moves', async () => {
  const box = await launched('claude');
  const folders = () =>
    fs
      .readdirSync(box.path('home/.claude/projects'), { recursive: true })
      .filter((path) => /^[^/]+\/[^/]+\.jsonl$/.test(path));
  await say(box, tool('Agent', { description: 'help', prompt: 'SAY here', run_in_background: false }));
  await say(box, tool('ToolSearch', { query: 'select:EnterWorktree' }));
  await expectUsage(box, 'pine', () => withoutTitles(box.spent));
  await say(box, tool('EnterWorktree', { name: 'aside' }), 'there');
  expect(folders()).toEqual([expect.stringContaining('aside')]);
  await expectUsage(box, 'pine', () => withoutTitles(box.spent));
  await box.ok(['stop', 'pine']);
  await expectUsage(box, 'pine', () => box.spent);
});

test('claude: usage is unknown from the moment that a turn has ended without a transcript', async () => {
  const setUp = (box) => addSettings(box, { env: { CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1' } });
  const box = await launched('claude', { setUp });
  await box.ask('unseen');
  expect(await box.json(['usage', 'pine'])).toMatchObject({
    status: 'incomplete',
    usage: [{ inputTokens: null }],
  });
});

describe.each(PROGRAMS)('%s', (program) => {
  test('the calls of a command that outlasts its turn are counted, and one that records nothing is unknown', async () => {
    const isClaude = program === 'claude';
    const setUp = (box) => addConfig(box, 'sandbox_mode = "danger-full-access"');
    const box = await launched(program, { setUp });
    const call = isClaude ? 'claude -p' : 'codex exec';
    const unrecorded = isClaude ? '--no-session-persistence' : '--ephemeral';
    const waitFor = (name) => `until [ -e ${box.path(name)} ]; do sleep 0.05; done`;
    // Each answer waits until the keeper has seen its call, as any real model's would.
    const steps = [1, 2, 3].map((number) => `${call} 'HOLD ${box.path(`go${number}`)}'`);
    const last = `${call} ${unrecorded} 'HOLD /nowhere'`;
    box.write(
      'repo/calls.sh',
      [`PATH=${box.env.PATH}; exec </dev/null`, waitFor('go0'), ...steps, waitFor('last'), last].join('\n'),
    );
    await say(
      box,
      isClaude
        ? tool('Bash', { command: 'sh calls.sh', run_in_background: true })
        : tool('exec_command', { cmd: 'sh calls.sh', yield_time_ms: 250 }),
    );
    const seen = () => fs.readdirSync(box.hostPath('usage/conversations')).length;
    for (const number of [0, 1, 2]) {
      const before = seen();
      box.write(`go${number}`, '');
      await until(() => seen() > before, 'the next call to be noted');
      await box.untilPrompted(`HOLD ${box.path(`go${number + 1}`)}`);
    }
    const before = withoutTitles(box.spent).length;
    box.write('go3', '');
    await until(() => withoutTitles(box.spent).length > before);
    await expectUsage(box, 'pine', () => withoutTitles(box.spent));

    box.write('last', '');
    await expect
      .poll(() => box.json(['usage', 'pine']), { timeout: 60_000 })
      .toMatchObject({ status: 'incomplete', unknown: [{ message: expect.stringContaining(unrecorded) }] });
  });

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
