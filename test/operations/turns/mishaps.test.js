// Programs that are slow, die, or keep their files elsewhere.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { rig } from '../../agents/support/rig.js';
import { commandOf, isAlive, unlessGone, until } from '../../support/processes.js';
import { resultOf } from '../../support/sandbox.js';
import { failure, kill } from '../../support/scenes.js';

const REPORT = `report() { printf '\\033]7501;state=%s\\007' "$1"; }\nawait() { until test -e "$1"; do sleep 0.05; done; }`;

async function runningScript(script, ...nodes) {
  const box = await rig('codex');
  box.write('bin/program', `#!/bin/bash\n[ -t 0 ] || exit\n${REPORT}\n${script}\n`, 0o755);
  box.declareInRepo('pine', 'argv "program"', ...nodes);
  await box.upOnce();
  return box;
}

/** Runs the stand-in with one piece of its source replaced. */
function alter(box, program, from, to) {
  const names = fs.readdirSync(new URL('../../agents/support', import.meta.url));
  for (const name of names.filter((name) => name.endsWith('.cjs')))
    box.write(
      `altered/${name}`,
      fs.readFileSync(new URL(`../../agents/support/${name}`, import.meta.url), 'utf8').replace(from, to),
    );
  box.write(`bin/${program}`, `#!${process.execPath}\nrequire('../altered/stand-in.cjs');\n`, 0o755);
}

test('once a sender has given up, the next prompt still waits for the turn that was typed', async () => {
  const box = await runningScript(
    'report idle; read -r text; touch read; await go; report working; report blocked; read -r answer; echo "$answer" > approval; cat',
  );
  await box.reach('pine', 'idle');
  const first = box.start(['prompt', 'pine', 'first']);
  await until(() => fs.existsSync(box.path('repo/read')));
  await first.stop('SIGKILL');
  expect(await box.prompt('pine', 'please stop', '--timeout', '2s')).toMatchObject({
    code: 'timeout',
    typed: false,
  });
  box.write('repo/go', '');
  expect(await box.prompt('pine', 'please stop')).toMatchObject({ status: 'blocked', typed: false });
  expect(box.read('repo/approval')).toBeUndefined();
});

test('a prompt whose Enter was held back is a draft to the next one', async () => {
  const box = await runningScript(
    'stty raw; report idle; read -rn5 text; report blocked; read -rn1 answer; report idle; cat > rest',
  );
  expect(await box.prompt('pine', 'first')).toMatchObject({ status: 'blocked', typed: true });
  await box.ok(['send', 'pine', 'n']);
  await box.reach('pine', 'idle');
  const second = await box.prompt('pine', 'second', '--timeout', '20s');
  // On a slow machine the Enter may come before the dialog does, and then nothing is left unsent.
  if (second.typed === false)
    expect(second).toMatchObject({ status: 'blocked', message: expect.stringContaining('unsent') });
  else expect(box.read('repo/rest')).not.toMatch(/^second/);
});

test("the shell that outlives a killed program does not get that program's prompts", async () => {
  const box = await rig('codex');
  await box.trustRepo();
  box.declareInRepo('pine', 'argv "bash" "--norc"');
  await box.upOnce();
  await box.ok(['send', 'pine', 'codex --no-daemon', '--key', 'enter']);
  await box.reach('pine', 'idle');
  expect((await box.prompt('pine', 'hello', '--wait')).status).toBe('done');
  await kill((await box.task('pine')).pids.find((pid) => commandOf(pid).includes('codex')));
  await box.reach('pine', 'unknown');
  expect(await box.prompt('pine', 'touch ran', '--timeout', '1s')).toMatchObject({
    code: 'no-activity',
    typed: false,
  });
});

test('a coding agent that is slow to start gives a timeout, and no advice to type blind', async () => {
  const box = await runningScript('cat', 'adapter "claude"');
  expect(await box.prompt('pine', 'hello', '--timeout', '200ms')).toMatchObject({
    ...failure('timeout'),
    typed: false,
  });
});

test('a conversation that cannot be found is no reason to start afresh', async () => {
  const box = await rig('claude');
  alter(box, 'claude', '/sessions/${process.pid}', '/elsewhere/${process.pid}');
  await box.init('pine', '--trust');
  await box.upOnce();
  expect((await box.prompt('pine', 'hello', '--wait')).answerError.code).toBe('unknown-transcript');
  expect(await box.json(['transcript', 'pine'])).toMatchObject(failure('unknown-transcript'));
  expect((await box.json(['restart', 'pine'])).message).toMatch(/^Nothing was stopped.*resume-failed/);
  await box.ok(['restart', 'pine', '--fresh']);
  await box.ok(['restart', 'pine']);
});

test("one agent's damaged note of its conversation does not stop the others from being launched", async () => {
  const box = await rig('claude');
  box.write('catalog/.tenure/hosts/dev3/conversations/gone/agent/conversation.json', '{');
  box.declare('oak', 'argv "sleep" "600"');
  await box.upOnce();
  expect((await box.row('dev3.oak')).runtime.state).toBe('running');
});

test('a program that only the rest of its command finds is held like any other, and loses no conversation', async () => {
  const box = await rig('claude');
  await box.trustRepo();
  await box.sh('mkdir tools; mv bin/claude tools/');
  box.write('bin/claude', '#!/bin/sh\nexit 127\n', 0o755);
  const declare = (flags) =>
    box.declareInRepo('pine', `command "PATH=${box.path('tools')}:$PATH; claude ${flags}"`);
  declare('--permission-mode acceptEdits');
  await box.upOnce();
  await box.answer('pine', 'MARK-kept');
  declare('');
  expect(await box.json(['restart', 'pine'])).toMatchObject({
    exit: 1,
    message: expect.stringMatching(/^Nothing was stopped.*permission mode/),
  });
  declare('--permission-mode manual');
  await box.ok(['restart', 'pine']);
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
});

test('a dialog before the first prompt leaves nothing to resume', async () => {
  const box = await rig('codex');
  alter(
    box,
    'codex',
    "report('idle');\n  draw();",
    "report('idle'); await ask('Review hooks', ':id=startup/hooks'); report('clear'); report('idle'); draw();",
  );
  await box.init('pine', '--trust');
  await box.upOnce();
  await box.reach('pine', 'blocked');
  await box.ok(['send', 'pine', '--key', 'enter']);
  await box.reach('pine', 'idle');
  await box.ok(['restart', 'pine']);
  expect((await box.task('pine')).adapter.arguments).toEqual(['--no-daemon']);
});

test("a variable that ends in the program's name is no program, and --trust goes by it", async () => {
  const box = await rig('claude');
  const folder = box.path('home/.config/claude');
  const words = ['init', '--name', 'pine', '--trust', '--', 'env', `CLAUDE_CONFIG_DIR=${folder}`, 'claude'];
  expect((await box.ok(words, { cwd: box.path('repo') })).trustedIn).toBe(`${folder}/.claude.json`);
  await box.upOnce();
  await box.answer('pine', 'MARK-a');
  await box.ok(['restart', 'pine']);
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-a]');
});

test('an init that cannot make its worktree trusts nothing', async () => {
  const box = await rig('codex');
  const words = ['init', '--name', 'oak', '--worktree', 'main', '--trust', '--', 'codex'];
  expect((await box.json(words, { cwd: box.path('repo') })).exit).toBe(1);
  expect(box.read('home/.codex/config.toml')).toBeUndefined();
});

test('a command whose help cannot be read is held, and restart stops nothing for it', async () => {
  const box = await rig('codex');
  await box.trustRepo();
  box.declareInRepo('pine', 'argv "codex"');
  await box.upOnce();
  const [pid] = (await box.task('pine')).pids;
  box.declareInRepo('pine', 'command "alias=codex; $alias"', 'adapter "codex"');
  expect((await box.json(['restart', 'pine'])).message).toMatch(/^Nothing was stopped.*in a script/);
  expect(isAlive(pid)).toBe(true);
});

test('wait follows a restart that no supervisor makes', async () => {
  const box = await runningScript('if test -e once; then report done; else touch once; report idle; fi; cat');
  await box.reach('pine', 'idle');
  const waiting = box.start(['wait', 'pine', '--until', 'done', '--json']);
  await until(
    () =>
      waiting.hasEnded ||
      /socket:/.test(
        fs
          .readdirSync(`/proc/${waiting.pid}/fd`)
          .slice(3)
          .map((fd) => unlessGone(() => fs.readlinkSync(`/proc/${waiting.pid}/fd/${fd}`)))
          .join(),
      ),
  );
  await box.ok(['restart', 'pine']);
  const result = resultOf(await waiting.done);
  expect(result.exit, JSON.stringify(result)).toBe(0);
});

test('wait follows such a restart also if no keeper has recorded the exit', async () => {
  const box = await runningScript('report idle; cat');
  await box.reach('pine', 'idle');
  const [keeper] = box.keepers();
  process.kill(keeper, 'SIGSTOP');
  const restarting = box.start(['restart', 'pine']);
  const history = await until(() => box.read(box.hostPath('history', 'dev3.pine.json')));
  expect(JSON.parse(history).lastExit.at).toBeNull();
  const result = await box.json(['wait', 'pine', '--until', 'done', '--timeout', '1s']);
  process.kill(keeper, 'SIGCONT');
  expect(result).toMatchObject({ code: 'timeout' });
  expect((await restarting.done).code).toBe(0);
});

test('a turn that is reported but never recorded is not called done, and --timeout ends the wait for it', async () => {
  const box = await rig('claude');
  await box.trustRepo();
  box.declareInRepo('pine', 'argv "claude"', 'env { WRITES_AFTER_MS 600000 }');
  await box.upOnce();
  await box.reach('pine', 'idle');
  const late = await box.prompt('pine', 'one', '--wait', '--timeout', '10s');
  expect(late).toMatchObject({ ...failure('timeout'), typed: true });
  expect(await box.json(['wait', 'pine', '--prompt', late.promptId])).toMatchObject({
    outcome: 'unknown',
    answer: null,
    answerError: { code: 'unknown-transcript' },
    exit: 1,
  });
});

test.each([
  ['drops its arguments', 'exec claude', () => undefined],
  ['hides the conversation', 'exec claude "$@"', (box) => alter(box, 'claude', '/sessions/', '/elsewhere/')],
])('a wrapper that %s is held only if its spec asks to resume', async (_, script, prepare) => {
  const box = await rig('claude');
  await box.trustRepo();
  prepare(box);
  box.write('bin/wrapper', `#!/bin/sh\n${script}\n`, 0o755);
  box.declareInRepo('pine', 'argv "wrapper"', 'adapter "claude"', 'conversation "resume"');
  await box.upOnce();
  expect(await box.prompt('pine', 'hello', '--wait')).toMatchObject({ status: 'done' });
  expect((await box.json(['restart', 'pine'])).message).toContain('resume-failed');
  box.declareInRepo('pine', 'argv "wrapper"', 'adapter "claude"');
  await box.ok(['restart', 'pine']);
  expect((await box.task('pine')).adapter.arguments).toEqual([]);
});

test('a spec that says nothing of its conversation draws no warning where none can be resumed', async () => {
  const box = await rig('claude');
  box.runWith('ash', ['--continue']);
  box.runWith('elm', ['-p', 'a job']);
  box.declare('oak', 'argv "sleep" "600"');
  expect((await box.ok(['validate', '--strict'])).issues).toEqual([]);
  box.runWith('ash', ['--continue'], 'conversation "resume"');
  expect((await box.ok(['validate'])).issues).toMatchObject([{ agent: 'dev3.ash', code: 'no-conversation' }]);
});
