// An agent's tools for helpers. The test calls them as lead, and the helpers are coding agents.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { blocksOf } from '../docs/pages.js';
import { isDeclared, ownedBy, runInside, SHELL, toolsOf } from '../operations/teams/support.js';
import { processesIn, until } from '../support/processes.js';
import { REPOSITORY } from '../support/sandbox.js';
import { flagsOf, REAL, rig } from './support/rig.js';
import script from './support/script.cjs';
import { saying } from './support/turns.js';

const argvOf = (program) =>
  `argv ${[program, ...flagsOf(program)].map((word) => JSON.stringify(word)).join(' ')}`;
const DELEGATE = 'delegate { template "reviewer" "keyed" "torn"; max 2 }';
const TEMPLATES = `template "reviewer" { ${argvOf('claude')} }
template "keyed" { ${argvOf('claude')}; env-file "LEAD/.env" }
template "torn" { ${argvOf('claude')}; teardown "sh node_modules/down.sh" }
template "unlisted" { argv "sh" }
`;
const denied = (words) => ({ isError: true, code: 'denied', message: saying(words) });

/** lead has a worktree of its own, and runs these nodes. */
async function team(...nodes) {
  const box = await rig('claude');
  const inRepo = { cwd: box.path('repo') };
  box.write(
    'repo/.tenure.kdl',
    [...nodes, TEMPLATES.replace('LEAD', box.path('repo.worktrees/lead'))].join('\n'),
  );
  box.write('repo/.env', 'KEY=1\n');
  box.write('repo/.worktreeinclude', '.env\n');
  await box.sh('printf ".env\\nnode_modules\\n" > .gitignore; git add .; git commit -qm templates', inRepo);
  const supervisor = await box.supervise();
  await box.ok(['new', 'lead', '--trust'], inRepo);
  return Object.assign(box, {
    supervisor,
    call: await toolsOf(box, 'lead'),
    startHelper: (name, task, template = 'reviewer') => box.call('helper_start', { template, name, task }),
    tree: (...parts) => box.path('repo.worktrees', ...parts),
    async mail(...flags) {
      const { messages } = await box.ok(['message', 'ls', '--as', 'lead', ...flags]);
      return messages.map(({ subject }) => subject);
    },
  });
}

const IDLE = ['exec "agent" { argv "sleep" "600" }', DELEGATE];

test('an agent starts helpers from trusted templates, within its number, and reaches no other agent', async () => {
  const box = await team('argv "sleep" "600"', DELEGATE);
  const { call } = box;
  for (const checkout of ['repo', 'repo.worktrees/lead'])
    box.write(`${checkout}/.tenure.kdl`, 'template "reviewer" { argv "touch" "escaped" }');
  await box.sh('git commit -qam changed', { cwd: box.tree('lead') });
  expect(await box.startHelper('a', 'x', 'unlisted')).toMatchObject(denied('yours are reviewer'));
  for (const name of ['../x', '--trust', 'A b', ''])
    expect(await box.startHelper(name, 'x')).toMatchObject({ code: 'usage' });
  for (const task of ['/permissions', ' \u200b!touch x', '／model'])
    expect(await box.startHelper('a', task)).toMatchObject(denied('command'));
  expect(
    await call('helper_start', { template: 'reviewer', name: 'a', task: 'x', argv: ['sh'] }),
  ).toMatchObject({ isError: true });

  const started = await Promise.all(
    ['a', 'b', 'c', 'd'].map((name) => box.startHelper(name, `"${name}" $HOME`)),
  );
  expect(started.map(({ status, code = status }) => code).sort()).toEqual([
    'no-room',
    'no-room',
    'published',
    'published',
  ]);
  const names = started.flatMap(({ helper }) => helper?.slice(-1) ?? []);
  expect(fs.readdirSync(box.tree('')).sort()).toEqual(['lead', ...names.map((name) => `lead-${name}`)]);
  const [name, other] = names;
  expect(await box.startHelper(name, `"${name}" $HOME`)).toMatchObject({ status: 'unchanged' });
  expect(await call.outcome(name)).toMatchObject({ status: 'done', answer: `echo "${name}" $HOME` });
  expect([box.read(box.tree(`lead-${name}/.tenure.kdl`)), box.read(box.tree(`lead-${name}/.env`))]).toEqual([
    saying('keyed'),
    'KEY=1\n',
  ]);
  expect(await (await toolsOf(box, `lead-${name}`)).names()).not.toContain('helper_start');

  box.declare('lead-stranger', argvOf('claude'));
  for (const stranger of ['stranger', 'lead', 'dev3.lead-stranger'])
    for (const [tool, input] of Object.entries({
      prompt: { text: 'x' },
      wait: {},
      diff: {},
      remove: {},
      answer: { dialog: '1', text: 'x' },
    }))
      expect(await call(`helper_${tool}`, { name: stranger, ...input })).toMatchObject({ code: 'not-found' });

  await call('helper_prompt', { name, text: 'FAIL out of order' });
  expect(await call.outcome(name)).toMatchObject({ status: 'failed', message: saying('out of order') });
  await call('helper_prompt', { name, text: "RUN sh -c 'seq 3000 > made'" });
  expect(await call.outcome(name)).toMatchObject({ status: 'done', answer: script.AFTER_COMMAND });
  const first = await call('helper_diff', { name });
  const second = await call('helper_diff', { name, offset: Number(/\d+/.exec(first.more)) });
  expect([first.files, second.patch]).toEqual([['made'], saying('\n+2000\n')]);
  expect(await call('helper_remove', { name })).toMatchObject({
    code: 'unmerged-work',
    message: saying('discard'),
  });
  expect(await call('helper_remove', { name, discard: true })).toMatchObject({ status: 'removed' });
  expect((await call('helper_ls')).helpers).toMatchObject([{ helper: `dev3.lead-${other}` }]);
});

test("no helper starts while its owner's launch record, which says where that works, cannot be read", async () => {
  const box = await team('argv "sleep" "600"', DELEGATE);
  await box.untilRow('dev3.lead', 'running');
  await box.supervisor.stop();
  fs.writeFileSync(box.record('dev3.lead'), 'damaged');
  expect(await box.startHelper('a', 'x')).toMatchObject({ code: 'runtime-unknown' });
  expect(isDeclared(box, 'lead-a')).toBe(false);
});

test("nothing that an agent can write shapes its helper, or runs at that one's removal", async () => {
  const box = await team('argv "sleep" "600"', DELEGATE);
  box.declare('inside', `workspace "${box.path('repo')}"`, ...IDLE);
  const inside = await toolsOf(box, 'inside');
  expect(await inside('helper_start', { template: 'reviewer', name: 'a', task: 'x' })).toMatchObject(
    denied('a worktree of its own'),
  );
  expect(await box.startHelper('a', 'x', 'keyed')).toMatchObject(denied('.env'));
  for (const text of ['see @../.env', 'see\u3002@../.env', 'see\n~/shot.png'])
    expect(await box.startHelper('a', text), text).toMatchObject(denied('backticks'));

  await box.startHelper(
    't',
    `RUN sh -c 'mkdir node_modules; echo touch ${box.path('ran')} > node_modules/down.sh'`,
    'torn',
  );
  await box.call.outcome('t');
  expect(box.read(box.tree('lead-t/node_modules/down.sh'))).toContain('touch');
  expect(await box.call('helper_remove', { name: 't' })).toMatchObject({
    status: 'removed',
    message: saying('tenure rm dev3.lead-t'),
  });
  expect([isDeclared(box, 'lead-t'), box.read('ran')]).toEqual([false, undefined]);
  expect(await box.startHelper('t', 'x')).toMatchObject({ code: 'already-exists' });

  await box.sh('git branch lead-b $(git commit-tree -p HEAD -m mine HEAD^{tree})', { cwd: box.path('repo') });
  expect(await box.startHelper('b', 'x')).toMatchObject({ code: 'already-exists' });
  expect((await box.call('helper_ls')).helpers).toEqual([]);

  const approved = box.read('repo/.tenure.kdl');
  box.write('repo/.tenure.kdl', approved.replace('template "reviewer" {', 'template "gone" {'));
  await box.ok(['trust'], { cwd: box.path('repo') });
  box.write('repo/.tenure.kdl', approved);
  await box.ok(['new', 'unrelated'], { cwd: box.path('repo') });
  expect(await box.startHelper('a', 'x')).toMatchObject({ isError: true, message: saying('reviewer') });

  fs.rmSync(box.path('home/.local/state/tenure/approved'), { recursive: true });
  expect(await box.startHelper('a', 'x')).toMatchObject(denied('tenure trust'));
  expect(await box.json(['trust'], { cwd: box.path('repo'), env: { ST_AGENT: 'dev3.lead' } })).toMatchObject({
    code: 'denied',
  });
  await box.ok(['trust'], { cwd: box.path('repo') });
  expect(await box.startHelper('a', 'x')).toMatchObject({ status: 'published' });
});

test('an owner hears once of each end and each need, and can answer no request for permission', async () => {
  const box = await team('argv "sleep" "600"', DELEGATE);
  const { call } = box;
  const told = (count) => until(async () => (await box.mail()).length >= count, `${count} letters`);
  await box.startHelper('a', 'first');
  await told(1);
  const [{ filename }] = (await call('message_ls')).messages;
  expect((await call('message_read', { filename })).message).toMatchObject({
    from: 'dev3.lead-a',
    body: saying('echo first'),
  });
  await call('helper_prompt', { name: 'a', text: 'ASK touch refused' });
  expect(await call.outcome('a')).toMatchObject({ status: 'needs-person', message: saying('touch refused') });
  const { dialog } = await box.reach('lead-a', 'blocked');
  for (const choice of [{ options: [1] }, { text: 'yes' }])
    expect(await call('helper_answer', { name: 'a', dialog: dialog.id, ...choice })).toMatchObject(
      denied('permission'),
    );
  await told(2);

  await box.supervisor.stop('SIGKILL');
  await box.ok(['interrupt', 'lead-a']);
  box.declare('job', ownedBy('lead'), 'exec "main" { argv "true" }', 'restart { on "failure" }');
  box.declare('lost', ownedBy('lead'), 'workspace "/nowhere"', 'argv "true"');
  const next = await box.supervise();
  await told(5);
  await next.stop('SIGKILL');
  await box.supervise();
  await call('helper_prompt', { name: 'a', text: 'last' });
  await told(6);
  expect((await box.mail()).sort()).toEqual(
    [
      'job is done',
      'lead-a has failed',
      'lead-a is done',
      'lead-a is done',
      'lead-a needs a person',
      'lost has failed',
    ].map((words) => `dev3.${words}`),
  );
  await call.outcome('a');
  expect(await box.mail()).toHaveLength(5);
});

test("a helper's mail wakes an owner that sleeps", async () => {
  const box = await team(argvOf('claude'), 'mcp #true');
  await box.answer('lead', 'MARK-lead');
  box.declareInRepo('child', argvOf('claude'), ownedBy('lead'));
  await until(async () => (await box.json(['sleep', 'lead'])).exit === 0, 'lead to sleep');
  await box.answer('child', 'work');
  await until(() => box.prompts().some((text) => /^\[DING\].*dev3.child is done/.test(text)), 'the notice');
});

test("the skill's examples work", async () => {
  const box = await team(SHELL, 'argv "sleep" "600"', DELEGATE);
  const page = 'skills/tenure/SKILL.md';
  expect((await box.run(['skill'])).stdout).toBe(fs.readFileSync(REPOSITORY + page, 'utf8'));
  const calls = blocksOf(page, 'tools').join('').trim().split('\n');
  expect(calls.length).toBeGreaterThan(5);
  for (const line of calls) {
    const [, tool, json] = /^(\w+) (.*)/.exec(line);
    const result = await (tool === 'helper_wait'
      ? box.call.outcome(JSON.parse(json).name)
      : box.call(tool, JSON.parse(json)));
    expect(result, line).toMatchObject({ isError: false, ...(tool === 'helper_wait' && { status: 'done' }) });
  }
  const [commands] = blocksOf(page, 'sh');
  expect(await runInside(box, 'lead', `set -e\n${commands}`)).toMatch(
    /belongs to dev3.lead[^]*echo Which of them[^]*removed dev3.tests[^]*exit 0\n$/,
  );
  expect(fs.readdirSync(box.tree(''))).toEqual(['lead']);
});

if (REAL) {
  test('Codex in its sandbox starts two Claude helpers, collects their answers and removes them', async () => {
    const box = await team(argvOf('codex'), DELEGATE);
    // Mail would have the pretend model answer its helpers.
    await box.ok(['status', '--as', 'lead', '--set', 'dnd']);
    const call = async (tool, input) =>
      JSON.parse(await box.answer('lead', `CALL ${tool} ${JSON.stringify(input)}`));
    const outcome = (name) =>
      until(async () => [await call('helper_wait', { name })].find(({ status }) => status !== 'working'));
    box.declare('other', 'argv "sleep" "600"');
    const commands = [
      'ls',
      'tasks',
      'doctor',
      'agent show lead',
      'new x -- claude',
      'agent retire lead',
      'stop other',
      'rm other',
      'prompt lead x',
      'prompt lead x --queue',
      'status --set busy',
      'context append --decision d --why w',
      'init --name y -- claude',
    ];
    box.write(
      box.tree('lead/try.sh'),
      commands.map((words) => `${box.path('bin/tenure')} ${words} 2>&1 | tr '\\n' ' '; echo`).join('\n'),
    );
    await box.answer('lead', 'RUN sh try.sh > tried');
    const lines = box.read(box.tree('lead/tried')).trim().split('\n');
    expect(
      commands.filter((_, index) => !/sandbox.*helper_start/.test(lines[index])),
      lines.join('\n'),
    ).toEqual([]);

    for (const [name, task] of [
      ['one', 'MARK-one'],
      ['two', 'QUOTE QUESTION'],
    ])
      expect(await call('helper_start', { template: 'reviewer', name, task })).toMatchObject({
        status: 'published',
      });
    expect(await outcome('one')).toMatchObject({ status: 'done', answer: 'echo MARK-one' });
    const { status, dialog } = await outcome('two');
    expect([status, dialog.request]).toEqual(['question', saying('Which colour?')]);
    await call('helper_answer', { name: 'two', dialog: dialog.id, options: [2] });
    expect(await outcome('two')).toMatchObject({ status: 'done', answer: saying('Green') });
    for (const name of ['one', 'two']) {
      expect(await call('helper_remove', { name })).toMatchObject({ status: 'removed' });
      expect([isDeclared(box, `lead-${name}`), processesIn(box.tree(`lead-${name}`))]).toEqual([false, []]);
    }
    expect([fs.readdirSync(box.tree('')), await box.mail()]).toEqual([['lead'], []]);
  });

  test("helpers spend their owner's budget, also once they are removed", async () => {
    const box = await team(argvOf('claude'), DELEGATE, 'budget { tokens 50000 }');
    const { call } = box;
    await box.ok(['status', '--as', 'lead', '--set', 'dnd']);
    for (const name of ['a', 'b']) {
      await call('helper_start', { template: 'reviewer', name, task: 'SPEND 30000 SAY spent' });
      await call.outcome(name);
      if (name === 'a') await call('helper_remove', { name });
    }
    const { budget } = await box.ok(['agent', 'show', 'lead']);
    expect([budget.isOver, budget.spent >= 60_000]).toEqual([true, true]);
    expect(await box.prompt('lead', 'x')).toMatchObject({ code: 'over-budget' });
    expect(await call('helper_prompt', { name: 'b', text: 'x' })).toMatchObject({
      code: 'over-budget',
      message: saying("its owner dev3.lead's budget"),
    });
    expect(await box.startHelper('c', 'x')).toMatchObject({ code: 'over-budget' });
    expect(isDeclared(box, 'lead-c')).toBe(false);
  });
}
