import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { writeConversation } from '../../../src/adapters/conversations.js';
import { until } from '../../support/processes.js';
import { KINDS, sandbox, sha256, task } from '../../support/sandbox.js';

const SECRET = 's3cr3t-4f9a';

function environmentOf(pid) {
  const entries = fs.readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

/** Waits for the shell to become sleep, since /proc shows no environment during that step. */
async function launched(box, name = 'main', nth = 1) {
  const pid = await box.pid('pine', name, nth);
  await until(() => box.read(`/proc/${pid}/comm`) === 'sleep\n' && box.read(`/proc/${pid}/environ`));
  return environmentOf(pid);
}

function withFile(content, ...nodes) {
  const box = sandbox();
  box.write('home/pine.env', content);
  box.declare('pine', 'env-file "~/pine.env"', ...(nodes.length > 0 ? nodes : [task('exec')]));
  return box;
}

async function holdOf(box) {
  const { changes, exit } = await box.json(['up', '--once']);
  expect([exit, box.record('dev3.pine.main')]).toEqual([1, undefined]);
  return changes.find(({ type }) => type === 'held').message;
}

/** All that tenure has stored, and all that it prints of the agent. */
async function everythingShown(box) {
  const commands = ['agent show pine', 'ls', 'tasks', 'events', 'validate', 'doctor', 'up --dry-run'];
  const printed = commands.map((words) => `tenure --json ${words} 2>&1 || true`).join('\n');
  return box.sh(`${printed}\nfind catalog; find catalog -type f -exec cat {} +`);
}

test.each(KINDS)('a %s task gets the values, and nothing else does', async (kind) => {
  const content = `KEY=${SECRET}\n`;
  const argv = `argv "sh" "-c" "echo $$1 > ~/argument; echo $$$$ >> main.pids; exec sleep 600" "sh" "$KEY"`;
  const box = withFile(content, 'env { HEADER "Bearer $KEY" }', `${kind} main { ${argv} }`);
  const said = JSON.stringify(await box.upOnce());
  expect(await launched(box)).toMatchObject({ KEY: SECRET, HEADER: `Bearer ${SECRET}` });
  expect(box.read('home/argument')).toBe(`${SECRET}\n`);
  const shown = said + (await everythingShown(box));
  expect(shown).toContain('"salt"');
  for (const trace of [SECRET, sha256(SECRET), sha256(content)]) expect(shown).not.toContain(trace);

  const digest = () => /"digest":"(\w+)"/.exec(box.read(box.record('dev3.pine.main')))[1];
  const first = digest();
  await box.ok(['restart', 'pine']);
  expect(digest()).not.toBe(first);
});

test("later wins: the agent's files, its env, the task's files, the task's env", async () => {
  const own = task('exec', 'main', undefined, 'env-file "own.env"', 'env { D "task env"; E "same" }');
  const box = withFile(
    'A=1\nB=1\nC=1\nD=1\nF=1',
    'env-file "next.env"',
    'env { B "env"; C "env"; E "same" }',
    own,
    task('exec', 'side'),
  );
  box.write(box.seat('pine', 'next.env'), 'F=next');
  box.write(box.seat('pine', 'own.env'), 'C=own\nD=own\nE=own');
  await box.ok(['up', '--once'], { env: { A: 'inherited' } });
  expect(await launched(box)).toMatchObject({
    A: '1',
    B: 'env',
    C: 'own',
    D: 'task env',
    E: 'same',
    F: 'next',
  });
  expect(await launched(box, 'side')).toMatchObject({ C: 'env', D: '1' });
});

test.each(['\n', '\r\n', '\r'])(
  'a file is read as people save it, with %j and a byte order mark',
  async (end) => {
    const lines = [
      '\ufeffFIRST=café',
      ...Array(30_000).fill(''),
      '# a comment',
      '',
      'export SPACED = two words  # why',
      "LITERAL='$HOME #1 \\n'",
      'ESCAPED="a\\nb"',
      'PEM="-----BEGIN-----',
      'abc+/==',
      '-----END-----"',
      'URL=https://h/?a=b&c=$FIRST',
      'EMPTY=',
      'TWICE="an old',
      'value of two lines"',
      'TWICE=new',
      "QUOTED='old'",
      `QUOTED="'new'"`,
    ];
    const box = withFile(lines.join(end));
    await box.upOnce();
    expect(await launched(box)).toMatchObject({
      FIRST: 'café',
      SPACED: 'two words',
      LITERAL: '$HOME #1 \\n',
      ESCAPED: 'a\nb',
      PEM: '-----BEGIN-----\nabc+/==\n-----END-----',
      URL: 'https://h/?a=b&c=café',
      EMPTY: '',
      TWICE: 'new',
      QUOTED: "'new'",
    });
  },
);

test.each([
  [`A=1\n${SECRET}\n`, 'pine.env:2 is not NAME=value'],
  [`A="${SECRET}\nB=2\n`, 'pine.env:1 has a quote'],
  [`A="${SECRET}\nA=2\n`, 'pine.env:1 has a quote'],
  [`A: "${SECRET}\n`, 'pine.env:1 has a quote'],
  [`A=„${SECRET}“\n`, 'pine.env:1 has a quote'],
  [`A=“${SECRET}”\n`, 'pine.env:1 has a quote'],
  [`A=1\nPASSWORD=${SECRET}#def\n`, 'pine.env:2 has a # with no space before it'],
  [`PASSWORD=x$${SECRET}\n`, 'pine.env:1 has a $ before a name that is not set'],
  [Buffer.from(`\ufeffA=${SECRET}`, 'utf16le'), 'is not UTF-8'],
  [Buffer.from(`A=${SECRET}é`, 'latin1'), 'is not UTF-8'],
  [`A=${SECRET.repeat(20_000)}`, 'is over 128 KiB'],
  [`CODEX_HOME=/${SECRET}`, 'CODEX_HOME may not come from an env file'],
])('a file that cannot be used holds the launch, and is not quoted: %#', async (content, cause) => {
  const box = withFile(content);
  const message = await holdOf(box);
  expect(message).toContain(cause);
  expect(message).not.toContain(SECRET);
});

test('a value can use those above it and inherited ones, and drifts only with the file', async () => {
  const lines = [
    'APP_NAME=pine',
    'FROM="${APP_NAME}"',
    "AS_IS='${APP_NAME}'",
    "PASSWORD='abc#def'",
    'B=$OUTER',
  ];
  const box = withFile(lines.join('\n'));
  await box.ok(['up', '--once'], { env: { OUTER: 'inherited' } });
  expect(await launched(box)).toMatchObject({
    FROM: 'pine',
    AS_IS: '${APP_NAME}',
    PASSWORD: 'abc#def',
    B: 'inherited',
  });
  expect((await box.row('dev3.pine.main')).drift).toBe(false);
  box.write('home/pine.env', lines.with(2, 'AS_IS="${APP_NAME}"').join('\n'));
  expect((await box.row('dev3.pine.main')).drift).toBe(true);
});

test.each([
  ['env { KEY "$MINE" }', task('exec')],
  ['exec main { argv "sh" "-c" "echo $$$$ >> main.pids; KEY=$$1 exec sleep 600" "sh" "${MINE}" }'],
])('%s is held while the name is unset', async (...nodes) => {
  const box = withFile('', ...nodes);
  expect(await holdOf(box)).toMatch(/MINE\}? is not set/);
  box.write('home/pine.env', 'MINE=1');
  await box.upOnce();
  expect((await launched(box)).KEY).toBe('1');
});

test('a FIFO holds the launch, and does not stop the supervisor', async () => {
  const box = withFile('');
  await box.sh('rm ~/pine.env; mkfifo ~/pine.env');
  expect(await holdOf(box)).toContain('is not a regular file');
});

test.each([
  ['workspace', 'workspace "~/$KEY"', task('exec')],
  ['cwd', 'env { VIA "~/$KEY" }', task('exec', 'main', undefined, 'cwd "$VIA"')],
  ["the program's name", 'exec main { argv "$KEY" }'],
  ["a coding agent's folder", 'pty main { argv "env" "CODEX_HOME=$KEY" "codex" }'],
  ['env-file', task('exec', 'main', undefined, 'env-file "$KEY"')],
  ['render', 'render { file "out" "${KEY}" }', task('exec')],
])('a value may not be expanded into %s', async (where, ...nodes) => {
  const box = withFile(`KEY=${SECRET}`, ...nodes);
  expect(await holdOf(box)).toContain(`tenure would record it as part of ${where}`);
  expect(await everythingShown(box)).not.toContain(SECRET);
});

test("an adapter's complaint shows the arguments as they are written", async () => {
  const box = withFile(
    `KEY=${SECRET}`,
    'conversation "resume"',
    'pty main { argv "./wrap" "$KEY"; adapter "claude" }',
  );
  box.write(box.seat('pine', 'wrap'), '#!/bin/sh\nexit 1\n', 0o755);
  box.declare('oak', task('exec'));
  await box.upOnce('--agent', 'oak');
  const conversation = {
    adapter: 'claude',
    id: randomUUID(),
    home: box.root,
    cwd: box.root,
    transcript: null,
    isPrompted: true,
    tag: '7',
  };
  writeConversation(
    { catalog: box.catalog, host: 'dev3' },
    { busId: 'dev3.pine', task: 'main' },
    conversation,
  );
  expect(await holdOf(box)).toContain("./wrap '$KEY' --help fails");
});

test('a changed or lost file is drift, a new comment is not, and a restart reads it again', async () => {
  const box = withFile('A=1\nB=2\n');
  await box.upOnce();
  const drift = async () => (await box.row('dev3.pine.main')).driftReason;
  box.write('home/pine.env', '# new\r\nB="2"\r\nA=1');
  expect(await drift()).toBe(null);
  fs.rmSync(box.path('home/pine.env'));
  expect(await drift()).toContain('pine.env does not exist');
  expect((await box.json(['restart', 'pine'])).message).toContain('Nothing was stopped');
  box.write('home/pine.env', 'A=3\nB=2\n');
  const { tasks } = await box.ok(['tasks'], { env: { HOME: box.root } });
  expect(tasks[0].driftReason).toContain('pine.env has changed');
  await box.ok(['restart', 'pine']);
  expect([(await launched(box, 'main', 2)).A, await drift()]).toEqual(['3', null]);
});

test('restart --drifted takes a changed file, and stops nothing for a lost one', async () => {
  const box = withFile('A=1');
  box.declare('oak', task('exec'));
  await box.upOnce();
  const restart = () => box.json(['restart', '--drifted', '--settle', '0s']);
  await launched(box);
  fs.rmSync(box.path('home/pine.env'));
  expect(await restart()).toMatchObject({ exit: 1, agents: [{ busId: 'dev3.pine', status: 'failed' }] });
  expect((await launched(box)).A).toBe('1');
  box.write('home/pine.env', 'A=2');
  expect(await restart()).toMatchObject({ exit: 0, agents: [{ busId: 'dev3.pine', status: 'restarted' }] });
  expect((await launched(box, 'main', 2)).A).toBe('2');
});

test('a missing file and a required variable hold the launch until they are there', async () => {
  const box = sandbox({ env: { INHERITED: 'yes' } });
  const main = task('exec', 'main', undefined, 'require-env "OWN"');
  box.declare('pine', 'env-file "~/pine.env"', 'require-env "KEY" "INHERITED"', main);
  expect((await box.ok(['validate'])).issues).toMatchObject([
    { code: 'env-file', severity: 'warn', line: 3 },
  ]);
  await box.supervise();
  await box.untilRow('dev3.pine.main', ({ hold }) => hold?.code === 'env-file');
  box.write('home/pine.env', 'KEY=');
  const { hold } = await box.untilRow('dev3.pine.main', ({ hold }) => hold?.code === 'unset-variable');
  expect([hold.message, box.pids('pine')]).toEqual([expect.stringContaining(': KEY, OWN;'), []]);
  box.write('home/pine.env', 'KEY=1\nOWN=2');
  expect(await launched(box)).toMatchObject({ KEY: '1', OWN: '2' });
});

test.each([
  ['env { PROXY "$ABSENT" }', 'env { PROXY "$$ABSENT" }'],
  [
    'exec "other" { argv "sh" "-c" "sleep 600" "${ABSENT}" }',
    'exec "other" { argv "sh" "-c" "sleep 600" "$ONLY_THERE" }',
  ],
])("validate and doctor foresee the hold for %s, by the supervisor's variables", async (unset, twin) => {
  const box = sandbox();
  const reported = async () => {
    const [{ issues }, { findings }] = [await box.json(['validate']), await box.json(['doctor'])];
    return [...issues, ...findings].filter(({ code }) => code === 'unset-variable');
  };
  box.declare('pine', task('exec'), twin);
  await box.supervise([], { env: { ONLY_THERE: 'yes' } });
  await box.untilRow('dev3.pine.main', 'running');
  expect(await reported()).toEqual([]);

  box.declare('pine', task('exec'), unset);
  const warning = {
    severity: 'warn',
    agent: 'dev3.pine',
    message: expect.stringMatching(/ABSENT}? is not set/),
  };
  expect(await reported()).toMatchObject([warning, warning]);
});

test('a spec with no env file and no limits has the fingerprint that it always had', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    'restart { on "failure" }',
    'require-env "PATH"',
    task('exec', 'main', 'exec sleep 600'),
  );
  await box.upOnce();
  const parts = ['exec', 'main', 'exec sleep 600', null, [], [], null, [], 10 * 2 ** 20];
  expect(box.read(box.record('dev3.pine.main'))).toContain(
    `"fingerprint":"${sha256(JSON.stringify(parts))}"`,
  );
});
