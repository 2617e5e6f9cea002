import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { flagsOf, PROGRAMS, REAL, rig } from './support/rig.js';

const UNCONFINED = '--dangerously-bypass-approvals-and-sandbox';

const argv = (program, ...more) =>
  `argv ${[program, ...flagsOf(program), ...more].map((word) => JSON.stringify(word)).join(' ')}`;

async function team(agents) {
  const box = await rig('claude');
  for (const program of new Set(Object.values(agents).map(([name]) => name))) {
    await box.ok(['init', '--name', 'trusting', '--trust', '--', program], { cwd: box.path('repo') });
    fs.rmSync(box.seat('trusting'), { recursive: true });
  }
  for (const [name, [program, ...nodes]] of Object.entries(agents))
    box.declareInRepo(name, 'ding', ...(nodes[0]?.startsWith('argv') ? [] : [argv(program)]), ...nodes);
  await box.supervise();
  for (const name of Object.keys(agents)) await box.reach(name, 'idle');
  const mail = (to, ...flags) => box.ok(['message', 'send', to, '--as', 'ada', '-m', 'THE BODY', ...flags]);
  return Object.assign(box, { mail });
}

const noticeOf = ({ filename }, subject) =>
  `[DING] new st2 message: [id:${filename.slice(14, 20)}] ${subject} (from ada); check your inbox`;

test('Claude Code hands work to Codex, and gets the reply', async () => {
  const box = await team({ pine: ['claude', 'mcp #true'], oak: ['codex', 'mcp #true'] });
  const work = { to: 'oak', subject: 'parser', body: 'the tests of the parser' };
  const sent = JSON.parse(await box.answer('pine', `CALL message_send ${JSON.stringify(work)}`));
  expect(sent).toMatchObject({ status: 'sent', to: 'dev3.oak' });

  const answer = 'dev3.oak answered: finished the tests of the parser';
  const said = async () => (await box.ok(['transcript', 'pine'])).entries.map(({ text }) => text);
  await until(async () => (await said()).includes(answer), 'pine to read the reply');
  expect((await box.ok(['message', 'thread', sent.filename])).messages).toMatchObject([
    { from: 'dev3.pine', to: 'dev3.oak', subject: 'parser', box: 'archive' },
    { from: 'dev3.oak', to: 'dev3.pine', subject: 're: parser', box: 'archive' },
  ]);
  expect(box.prompts().filter((prompt) => prompt.startsWith('[DING]'))).toHaveLength(2);
});

if (REAL)
  test("in Codex's sandbox the command cannot write mail, and the tool can", async () => {
    const box = await team({ oak: ['codex', 'mcp #true'] });
    await box.answer('oak', `RUN ${box.path('bin/tenure')} context append --decision d --why w > out 2>&1`);
    expect(box.read('repo/out')).toMatch(/^tenure: io: .*read-only/i);
    const written = await box.answer('oak', 'CALL context_append {"decision": "d", "why": "w"}');
    expect(JSON.parse(written)).toMatchObject({ status: 'written', owner: 'dev3.oak' });
  });

describe.each(PROGRAMS)('%s', (program) => {
  if (REAL)
    test("the model's commands find st2, even if a login sets PATH anew", async () => {
      const box = await team({
        pine: [program, argv(program, ...(program === 'codex' ? [UNCONFINED] : []))],
      });
      box.write('home/.profile', 'PATH=/usr/bin:/bin\n');
      box.write('repo/report', 'st2 status --set busy > out 2>&1\n');
      await box.ok(['restart', 'pine']);
      await box.answer('pine', 'RUN sh report');
      expect(box.read('repo/out')).toBe('status: busy\n');
    });

  test("it keeps the tools when it resumes, beside the user's own settings", async () => {
    const own = program === 'codex' ? ['-c', 'hide_agent_reasoning=true'] : ['--allowedTools', 'Read'];
    const box = await team({ pine: [program, argv(program, ...own), 'mcp #true', 'conversation "resume"'] });
    await box.answer('pine', 'MARK-one');
    expect(box.prompts()).toEqual(['MARK-one']);
    await box.ok(['restart', 'pine']);
    const { reply } = await box.mail('pine', '--wait');
    expect(reply).toMatchObject({ from: 'dev3.pine', body: 'finished THE BODY\n' });
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-one]');
  });

  test('a notice waits for a dialog and for a draft, and never holds the body', async () => {
    const box = await team({ pine: [program] });
    const obstacle = async (pattern) => {
      const { findings } = await box.json(['doctor']);
      return findings.some(({ code, message }) => code === 'unannounced-mail' && pattern.test(message));
    };
    await box.prompt('pine', `ASK touch ${box.path('approved')}`);
    await box.reach('pine', 'blocked');
    const first = noticeOf(await box.mail('pine', '--subject', 'yes please'), 'yes please');
    await until(() => obstacle(/blocked/));
    await box.ok(['send', 'pine', '--key', 'escape']);
    await box.untilPrompted(first);
    await box.answer('pine', 'after the first');
    expect(box.read('approved')).toBeUndefined();

    await box.ok(['send', 'pine', 'half a thought']);
    const second = noticeOf(await box.mail('pine'), '(no subject)');
    await until(() => obstacle(/unsent text/));
    await box.ok(['send', 'pine', '--key', 'enter']);
    await box.untilPrompted(second);
    expect(box.prompts().slice(1)).toEqual([first, 'after the first', 'half a thought', second]);
  });
});
