import fs from 'node:fs';
import { expect, test } from 'vitest';
import { environOf, until } from '../support/processes.js';
import { REPOSITORY, task } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';
import { nameAt, office } from '../operations/mail/support.js';

const HOOKS = ['session-start', 'pre-compact'].flatMap((event) => [
  `claude-${event}.sh`,
  `codex-${event}.sh`,
]);
HOOKS.push('claude-stop-failure.sh', 'codex-stop.sh');

test("as st2, the commands take --root and --as, and print st2's shapes and exit codes", async () => {
  const box = office();
  const st2 = (line) => box.st2([...line.split(' '), '--root', box.catalog], { env: { CATALOG: '' } });
  const out = async (line) => (await st2(line)).stdout;
  const name = (await out('message send --as oak pine -m hi --subject s --tags a,b')).trimEnd();
  const row = `{"filename":"${name}","ts":${name.slice(0, 13)},"from":"oak","subject":"s","inReplyTo":null,"tags":["a","b"],"priority":null`;
  expect(await out('message ls pine --json')).toBe(`[${row}}]\n`);
  expect(await out('message ls --as pine --json --include-body')).toBe(`[${row},"body":"hi\\n"}]\n`);
  expect(await out(`message read pine ${name} --json`)).toBe(`${row},"body":"hi\\n"}\n`);
  expect(await out(`message read pine ${name} --json --raw`)).toBe(box.read(box.inbox('pine', name)));
  expect(await out('message ls pine --json --count')).toBe('1\n');
  expect(await out(`message archive pine ${name}`)).toBe('archived\n');
  expect(await out('message ls pine')).toBe('# 0 messages in pine inbox\n');
  expect(await out('status --as pine --set busy')).toBe('status: busy\n');
  box.write(box.seat('oak', 'status'), 'nonsense');
  expect([await out('status pine'), await out('status oak')]).toEqual(['busy\n', 'offline\n']);
  expect(await out('message ls --help')).toContain('st2 message ls');
  expect((await st2('tasks --json')).stdout).toContain('tenure.tasks.v1');

  for (const [line, code] of [
    [`message read pine ${name} --json`, 1],
    ['message archive pine nonsense', 1],
    ['message ls', 1],
    ['message send elm --as oak -m x', 1],
    ['message ls pine --nonsense', 2],
    ['message ls pine --catalog x', 2],
    ['context read pine --full --fresh-within 1', 2],
    ['agents --enrich', 2],
    ['agents --identity pine', 1],
    ['agents --identity dev3.pine --status away', 1],
  ])
    expect(await st2(line), line).toMatchObject({ code, stdout: '' });
});

test("st2 agents gives st2's rows, and names a broken spec", async () => {
  const box = office();
  const resources = [
    'resource "b" _tag="issue" uri="x:1" relation="work" reason="r"',
    'resource "a" _tag="repo" uri="x:2"',
  ];
  box.declare('pine', task('exec'), 'name "Pine"', ...resources);
  box.declare('oak', task('exec'), 'desired-state "suspended" reason="tired"');
  fs.utimesSync(box.write(box.inbox('pine', nameAt(1)), ''), 1, 1.0005);
  expect((await box.st2(['agents', '--json', '--enrich', '--identity', 'dev3.pine'])).stdout).toMatch(
    '[{"identity":"dev3.pine","status":"offline","name":"Pine","description":null,"retired":false,"resources":[{"name":"a","_tag":"repo","uri":"x:2"},{"name":"b","_tag":"issue","uri":"x:1","relation":"work","reason":"r"}],"lastActivity":1000.',
  );
  box.declare('elm', 'nonsense {');
  expect(await box.st2(['agents', box.catalog], { env: { CATALOG: '' } })).toMatchObject({
    code: 0,
    stdout: 'dev3.oak\toffline\t\t\t[suspended: tired]\ndev3.pine\toffline\tPine\t\n',
    stderr: expect.stringContaining('elm/agent.kdl'),
  });
  const rows = JSON.parse((await box.st2(['agents', '--json', '--enrich'])).stdout);
  expect(rows.map((row) => Object.entries(row).slice(-4).join(' '))).toEqual([
    'lastActivity, inbox,0 desiredState,suspended desiredStateReason,tired',
    expect.stringMatching(/ inbox,1 desiredState,running desiredStateReason,$/),
  ]);
  expect((await box.st2(['agents', '--identity', 'dev3.pine'])).code).toBe(1);
});

test('only st2 takes a folder without specs for flat mailboxes', async () => {
  const box = office();
  const args = ['message', 'send', 'bob', '--as', 'ada', '-m', 'hi', '--catalog', box.path('home')];
  expect(await box.json(args)).toMatchObject(failure('not-found'));
  const name = (await box.st2(args)).stdout.trimEnd();
  expect(box.namesIn(box.path('home/bob/inbox'))).toEqual([name]);
});

test.each(['PATH "/usr/bin:/bin"', 'X "y"'])(
  'with env { %s }, a task finds tenure and st2',
  async (setting) => {
    const box = office({ catalogName: "it's a $catalog" });
    const script = 'tenure message send oak -m one && st2 message ls oak --json > out';
    box.declare('pine', `env { ${setting} }`, 'keep #true', task('exec', 'main', script));
    await box.ok(['up', '--once'], { env: { PATH: '/usr/bin:/bin' } });
    expect((await box.untilRow('dev3.pine.main', 'exited')).runtime.exitCode).toBe(0);
    expect(JSON.parse(box.read(box.seat('pine', 'out')))).toMatchObject([{ from: 'dev3.pine' }]);
  },
);

test("Codex's login shell finds st2, unless the user has a $BASH_ENV", async () => {
  const box = office({ catalogName: 'it\'s "a" \\ `false` $catalog' });
  box.write('home/.profile', 'PATH=/usr/bin:/bin\n');
  const script = `[ "$1" = --help ] && exit; bash -lc 'st2 message ls --count; echo "[$MINE]"' > o 2>&1; mv o out`;
  const codex = `argv "${box.write('codex', `#!/bin/sh\n${script}\n`, 0o755)}"`;
  box.declare('pine', 'keep #true', codex);
  box.declare('oak', 'keep #true', codex, `env { BASH_ENV "${box.write('mine', 'MINE=1')}" }`);
  await box.upOnce();
  expect(await until(() => box.read(box.seat('pine', 'out')))).toBe('0\n[]\n');
  expect(await until(() => box.read(box.seat('oak', 'out')))).toMatch(/not found\n\[1\]\n$/);
});

test('st2 takes the catalog as an operand of validate and up', async () => {
  const box = office();
  box.declare('pine', task('exec'), 'render { file "made" "x" }');
  const env = { CATALOG: box.path('home') };
  expect((await box.st2(['validate', box.catalog], { env })).stdout).toMatch(/^2 agents, 0 errors/);
  expect((await box.st2(['up', box.catalog, '--materialize-only'], { env })).code).toBe(0);
  expect(box.read(box.seat('pine', 'made'))).toBe('x');
});

test("validate warns of a hook that the catalog's path would break, and its advice works", async () => {
  const box = office({ catalogName: "ada's $catalog" });
  const declare = (command) =>
    box.declare('pine', task('exec'), `render { json-upsert "settings.json" #"{"command": ${command}}"# }`);
  declare('"$ST_HOOKS/claude-pre-compact.sh"');
  const { issues } = await box.ok(['validate']);
  expect(issues).toMatchObject([{ severity: 'warn', message: expect.stringContaining('will not run') }]);
  declare(/write (".*") for/.exec(issues[0].message)[1]);
  await box.ok(['validate', '--strict']);
  await box.upOnce();
  const { command } = JSON.parse(box.read(box.seat('pine', 'settings.json')));
  await box.sh(command, { env: { ST_AGENT: 'dev3.pine', ST_HOOKS: box.hostPath('hooks') } });
  expect((await box.ok(['context', 'read', 'pine'])).text).toContain('no state written down');
});

test('another st2 on the PATH wins', async () => {
  const box = office();
  box.write('bin/st2', '#!/bin/sh\necho theirs\n', 0o755);
  box.declare('pine', 'keep #true', task('exec', 'main', 'st2'));
  await box.upOnce();
  expect(await until(() => box.log('dev3.pine.main'))).toBe('theirs\n');
});

async function withHooks(env) {
  const box = office();
  const hooks = HOOKS.map((name) => ({ type: 'command', command: `$ST_HOOKS/${name}` }));
  const render = `render { json-upsert "settings.json" #"${JSON.stringify({ hooks })}"# }`;
  box.declare('pine', task('exec'), 'supervisor "oak"', render);
  for (const line of ['validate --strict', 'up --dry-run', 'doctor']) await box.ok(line.split(' '), { env });
  await box.ok(['up', '--once'], { env });
  const rendered = JSON.parse(box.read(box.seat('pine', 'settings.json'))).hooks.map(
    ({ command }) => command,
  );
  const environ = await environOf(await box.pid('pine'));
  const own = Object.fromEntries(environ.split('\0').map((pair) => pair.split(/=(.*)/s)));
  const hook = (name, { input, ...more } = {}) =>
    box.spawn(rendered[HOOKS.indexOf(name)], [], { input, env: { ...own, PATH: '/nonexistent', ...more } })
      .done;
  return Object.assign(box, { hook, own });
}

test('the session hooks give the context, the reminder and the mail', async () => {
  const box = await withHooks();
  await box.ok(['context', 'write', 'pine'], { input: 'I was "testing"\n' });
  const name = await box.mail('oak', 'pine', '--subject', 'look');
  const block = '<context source="st2/context/now.md" agent="dev3.pine">\nI was "testing"\n</context>';
  const claude = await box.hook('claude-session-start.sh');
  expect(claude).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('message archive') });
  expect(claude.stderr.startsWith(block)).toBe(true);
  const codex = JSON.parse((await box.hook('codex-session-start.sh')).stdout);
  expect(codex).toMatchObject({ continue: true, hookSpecificOutput: { hookEventName: 'SessionStart' } });
  expect(codex.hookSpecificOutput.additionalContext).toContain(claude.stderr);
  expect(codex.hookSpecificOutput.additionalContext).toContain(`${name}  from oak  look`);
  expect((await box.hook('claude-session-start.sh', { ST_REHYDRATE_STALE_S: '0' })).stderr).not.toContain(
    '<context',
  );

  for (const hook of HOOKS) {
    const { code, stdout, stderr } = await box.hook(hook, { ST_AGENT: '' });
    expect([code, stdout, stderr !== '']).toEqual(hook === HOOKS[0] ? [2, '', true] : [0, '', false]);
  }
  fs.rmSync(box.inbox('pine'), { recursive: true });
  box.write(box.inbox('pine'), '');
  expect((await box.hook('codex-session-start.sh')).stdout).toContain('Your inbox could not be read');
  expect(await box.hook('codex-stop.sh')).toMatchObject({ code: 1, stdout: '' });
});

test.each([
  [2, true],
  [72, false],
])('a context of %i hours ago is given back; it counts as fresh: %s', async (hours, isFresh) => {
  const box = await withHooks();
  const writtenAt = new Date(Date.now() - hours * 3_600_000);
  fs.utimesSync(box.write(box.seat('pine', 'resources/context/now.md'), 'half done'), writtenAt, writtenAt);
  const { stderr } = await box.hook('claude-session-start.sh');
  expect(stderr).toContain('half done\n</context>');
  expect(stderr.includes('check that it still holds')).toBe(!isFresh);
});

test('the other hooks leave a stub, stop for new mail once, and report a failure', async () => {
  const box = await withHooks();
  const now = box.seat('pine', 'resources/context/now.md');
  expect(await box.hook('claude-pre-compact.sh')).toMatchObject({ code: 0, stdout: '' });
  expect(box.read(now)).toContain('no state written down');
  for (const [text, isKept] of [
    ['mine', true],
    [' \n', false],
  ]) {
    box.write(now, text);
    await box.hook('codex-pre-compact.sh');
    expect(box.read(now) === text).toBe(isKept);
  }

  const stop = async () => JSON.parse((await box.hook('codex-stop.sh')).stdout || 'null');
  const name = await box.mail('oak', 'pine');
  expect([await stop(), await stop()]).toEqual([
    { decision: 'block', reason: expect.stringContaining(name) },
    null,
  ]);
  box.write(box.inbox('pine', nameAt(1)), 'it came late');
  expect((await stop()).reason).toContain(nameAt(1));

  for (const [input, word] of [
    ['{"error_type": "invalid_request"}', undefined],
    ['{"error_type": "rate_limit"}', 'away\n'],
    ['{"error": "billing_error"}', 'offline\n'],
    ['no JSON', 'away\n'],
    ['{"error": "billing_error"}', 'offline\n'],
  ]) {
    expect((await box.hook('claude-stop-failure.sh', { input })).code).toBe(0);
    expect(box.read(box.seat('pine', 'status'))).toBe(word);
  }
  expect(await box.list('oak')).toMatchObject(
    ['billing_error', 'unknown'].map((type) => ({
      from: 'dev3.pine',
      subject: `agent dev3.pine stopped: ${type}`,
    })),
  );
  // The same failure is told again only once the last message has been handled.
  await box.ok(['message', 'archive', 'oak', (await box.list('oak'))[1].filename]);
  await box.hook('claude-stop-failure.sh', { input: 'no JSON' });
  expect(await box.list('oak')).toHaveLength(2);
});

test('the rendered hooks survive an upgrade that moves the package, and verify sees damage', async () => {
  const box = await withHooks();
  const upWith = async (folder) => {
    box.copyBuild(`${folder}/dist`);
    fs.copyFileSync(`${REPOSITORY}package.json`, box.path(folder, 'package.json'));
    await box.ok(['up', '--once'], { cli: box.path(folder, 'dist/tenure.cjs') });
  };
  await upWith('old');
  fs.rmSync(box.path('old'), { recursive: true });
  expect((await box.hook(HOOKS[0])).code).toBe(1);
  await upWith('new');
  expect((await box.hook(HOOKS[0])).code).toBe(2);

  const verify = async () => (await box.st2(['hooks', 'verify'], { env: box.own })).code;
  expect(await verify()).toBe(0);
  fs.chmodSync(`${box.own.ST_HOOKS}/codex-stop.sh`, 0o644);
  expect([await verify(), (await box.json(['doctor'])).exit]).toEqual([1, 1]);
  await box.st2(['hooks', 'install', '--replace']);
  expect(await verify()).toBe(0);
});

test("an inherited $ST_HOOKS that is st2's own root gives way to tenure's hooks", async () => {
  const other = office();
  other.write('hooks/current.json', '{}');
  const box = await withHooks({ ST_HOOKS: other.path('hooks') });
  expect(box.own.ST_HOOKS).toBe(box.hostPath('hooks'));
});

test('what a stopped st2 leaves is no live st2, unless something is in it', async () => {
  const box = office();
  fs.mkdirSync(box.path('catalog/pty/.recovery'), { recursive: true });
  await box.upOnce();
  box.write('catalog/pty/.recovery/dev3.pine', '');
  expect(await box.json(['up', '--once'])).toMatchObject(failure('foreign-runtime'));
});

test('half-applied specs start and stop nothing, and are not written to', async () => {
  const box = office();
  const supervisor = await box.supervise();
  const pid = await box.pid('pine');
  const mark = box.write('catalog/.st2/catalog-apply-incomplete', '');
  box.declare('pine', task('exec', 'other'));
  await until(() => supervisor.stdout.includes(mark));
  const spec = box.write('elm.kdl', `agent "elm" { host "dev3"; ${task('exec')} }`);
  for (const line of [
    'up --once',
    'up --materialize-only',
    'validate',
    'agent retire oak',
    `agent publish --spec ${spec} --expect-absent`,
  ])
    expect(await box.json(line.split(' ')), line).toMatchObject(failure('foreign-runtime'));
  expect([(await box.row('dev3.pine.main')).runtime.pid, box.pids('pine', 'other')]).toEqual([pid, []]);
  fs.unlinkSync(mark);
  await box.pid('pine', 'other');
});

test("st2's validate passes a render over a tracked file, which the render then refuses on standard error", async () => {
  const box = office();
  await box.sh('git init -q work; cd work; echo theirs > README; git add .');
  box.declare('pine', task('exec'), `workspace "${box.path('work')}"`, 'render { file "README" "ours" }');
  expect(await box.st2(['validate'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 warning'),
  });
  expect((await box.json(['validate'])).exit).toBe(1);
  const { code, stderr } = await box.st2(['up', '--materialize-only']);
  expect([code, box.read('work/README')]).toEqual([1, 'theirs\n']);
  expect(stderr).toMatch(/dev3\.pine: .*\/work\/README is tracked/);
});
