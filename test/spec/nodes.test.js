import { describe, expect, test } from 'vitest';
import { agentOf, FULL_SPEC, issuesOf, load, withBody, withoutPositions } from './support.js';

const summary = (source) => issuesOf(source).map(({ severity, code }) => `${severity} ${code}`);

test('the smallest spec gets every default', () => {
  expect(withoutPositions(agentOf('agent { command "sleep 1d" }'))).toMatchObject({
    busId: 'dev3.pine',
    declares: { host: false, identity: false },
    workspace: null,
    desiredState: 'running',
    restart: { attempts: 3, intervalMs: 60_000, delayMs: 0, mode: 'delay' },
    ding: false,
    managedBy: null,
    tasks: [
      {
        name: 'agent',
        runtimeId: 'dev3.pine',
        kind: 'pty',
        program: { command: 'sleep 1d' },
        cwd: null,
        env: [],
        keep: false,
        lifecycle: 'service',
        stopGraceMs: 10_000,
        stopSignal: 'SIGTERM',
        logLimitBytes: 10 * 1024 * 1024,
      },
    ],
  });
});

test('every node is read', () => {
  expect(withoutPositions(agentOf(FULL_SPEC))).toEqual({
    busId: 'dev3.pine',
    host: 'dev3',
    declaresRestart: true,
    identity: 'pine',
    declares: { host: true, identity: true },
    name: 'Pine',
    description: 'Reviews café code',
    role: 'reviewer',
    supervisor: { id: 'oak' },
    workspace: { text: '~/code/pine' },
    env: Object.entries({ MODEL: 'large', PORT: '8080' }),
    desiredState: 'suspended',
    desiredStateReason: 'on leave',
    restart: {
      attempts: 5,
      intervalMs: 120_000,
      delayMs: 1500,
      mode: 'fail',
      on: 'failure',
      backoff: 3,
      maxDelayMs: 60_000,
      jitter: 0.5,
    },
    limits: { memoryBytes: 4 * 2 ** 30, cpu: 1.5 },
    envFiles: [{ text: '~/shared.env' }],
    requiredEnv: ['KEY', 'TOKEN'],
    tasks: [
      {
        name: 'agent',
        runtimeId: 'dev3.pine',
        kind: 'pty',
        program: { argv: ['codex', '--full-auto'] },
        cwd: null,
        env: Object.entries({ MODEL: 'large', PORT: '8080' }),
        envFiles: [],
        ownEnvNames: [],
        requiredEnv: [],
        tags: [],
        keep: false,
        lifecycle: 'service',
        adapter: null,
        conversation: 'resume',
        stopGraceMs: 3000,
        stopSignal: 'SIGTERM',
        logLimitBytes: 1024 * 1024,
      },
      {
        name: 'indexer',
        runtimeId: 'index',
        kind: 'exec',
        program: { command: 'exec ./index --watch' },
        cwd: { text: 'index' },
        env: Object.entries({ MODEL: 'large', PORT: '9090', DEBUG: 'true' }),
        envFiles: [{ text: 'one.env' }, { text: 'two.env' }],
        ownEnvNames: ['PORT', 'DEBUG'],
        requiredEnv: ['INDEX_KEY'],
        tags: [['team', 'search']],
        keep: true,
        lifecycle: 'adopt-only',
        adapter: null,
        conversation: 'resume',
        stopGraceMs: 0,
        stopSignal: 'SIGTERM',
        logLimitBytes: 4096,
      },
    ],
    resources: [
      { name: 'issue', tag: 'github', uri: 'HTTPS://example.com/a%2fb', relation: 'works-on', reason: null },
    ],
    render: [
      { kind: 'copy', source: 'persona.md', destination: 'PERSONA.md' },
      { kind: 'file', destination: 'NOTES.md', text: 'one\n  two' },
      { kind: 'json-upsert', destination: 'settings.json', json: '{"a": 1}' },
      { kind: 'ensure-line', destination: 'rules.md', line: '@PERSONA.md' },
      { kind: 'git-exclude', paths: ['PERSONA.md', 'NOTES.md'] },
    ],
    plugins: [
      { name: 'guards', path: null },
      { name: 'mine', path: './mine' },
    ],
    ding: true,
    managedBy: 'nix',
  });
});

test("an agent's settings are its tasks' defaults, wherever they stand", () => {
  const { tasks } = agentOf(
    'agent { pty a { command x }; pty b { keep #false }; keep #true; lifecycle adopt-only }',
  );
  expect(tasks).toMatchObject([
    { runtimeId: 'dev3.pine.a', keep: true, lifecycle: 'adopt-only' },
    { runtimeId: 'dev3.pine.b', keep: false, lifecycle: 'adopt-only', program: null },
  ]);
});

test.each([
  ['retired #true', 'retired'],
  ['retired #false', 'running'],
  ['desired-state "running"', 'running'],
  [`desired-state "retired" reason="${'é'.repeat(80)}"`, 'retired'],
])('%s', (body, state) => expect(agentOf(withBody(body)).desiredState).toBe(state));

test.each([
  ['0.25', 250],
  ['"90"', 90_000],
  ['"500ms"', 500],
  ['"2 mins"', 120_000],
  ['"1hr"', 3_600_000],
  ['"2days"', 172_800_000],
])('the duration %s', (written, ms) => {
  expect(agentOf(withBody(`stop-grace ${written}`)).tasks[0].stopGraceMs).toBe(ms);
});

describe('a bad field is an error at its place, never a default', () => {
  test.each([
    ['retired "true"', 9, 'write #true or #false'],
    ['retired', 1, 'needs a value; write retired #true'],
    ['retired #true { a }', 17, 'takes no block'],
    ['retired #true reason="x"', 15, 'takes no property "reason"'],
    ['retired #false; desired-state "suspended"', 17, 'either retired or desired-state'],
    ['desired-state "paused"', 15, '"running" or "suspended" or "retired"'],
    ['desired-state "running" reason="x"', 25, 'takes no reason'],
    ['desired-state "retired" reason=""', 25, 'may not be empty'],
    [`desired-state "retired" reason="${'é'.repeat(81)}"`, 25, 'is 162 bytes long'],
    ['restart { mode "Fail" }', 16, 'write "delay" or "fail"'],
    ['restart { attempts -1 }', 20, 'a whole number'],
    ['restart { attempts 1.5 }', 20, 'a whole number'],
    ['restart { attempts "3" }', 20, 'a whole number'],
    ['restart { delay "soon" }', 17, 'a duration such as'],
    ['restart { interval #inf }', 20, 'a duration such as'],
    ['restart attempts=3', 9, 'write restart { attempts 3 }'],
    ['restart { on "exit" }', 14, 'write "always" or "failure"'],
    ['restart { backoff 0.5 }', 19, 'a number from 1 to 100'],
    ['restart { backoff { max-delay 1 } }', 21, 'write backoff 2; max-delay "5m"'],
    ['restart { backoff; delay 0 }', 20, 'backoff cannot make longer'],
    ['restart { backoff; delay 9; max-delay 8 }', 29, 'shorter than delay'],
    ['restart { max-delay "1m" }', 11, 'no effect without backoff'],
    ['restart { jitter 20 }', 18, 'a number from 0 to 1'],
    ['limits { memory 4 }', 17, 'at least 1 MiB'],
    ['limits { cpu 0 }', 14, 'a number from 0.01'],
    ['limits { cpus 2 }', 10, 'write cpu'],
    ['limits memory="1GiB"', 8, 'write limits { memory'],
    ['exec "e" { limits { cpu 1 } }', 12, 'for the whole agent'],
    ['env-file ""', 10, 'is empty'],
    ['require-env', 1, 'needs a value'],
    ['require-env "A B"', 13, 'cannot name a variable'],
    ['stop-grace -0.0001', 12, 'a duration such as'],
    ['log-limit 4095', 11, 'at least 4 KiB'],
    ['log-limit "big"', 11, 'at least 4 KiB'],
    ['lifecycle "oneshot"', 11, '"service" or "adopt-only"'],
    ['command "a" "b"', 13, 'use argv'],
    ['command " "', 9, 'is empty'],
    ['command "a"; argv "b"', 14, 'either command or argv'],
    ['exec "e" { argv "a"; command "b" }', 22, 'either command or argv'],
    ['argv', 1, 'needs a value'],
    ['argv "" "a"', 6, 'The program is empty'],
    ['argv "sleep" 100', 14, 'write "100"'],
    ['workspace ""', 11, 'is empty'],
    ['name "a"; name "b"', 11, 'already given on line 2'],
    ['env { A "1" }; env { B "2" }', 16, 'already given'],
    ['env { A "1"; A "2" }', 14, 'already given'],
    ['env { A }', 7, 'needs a value'],
    ['env { A #null }', 9, 'cannot be #null'],
    ['env { "A=B" "c" }', 7, 'cannot name a variable'],
    ['env { A: "c" }', 7, 'cannot name a variable'],
    ['env A="1"', 5, 'write env { NAME "value" }'],
    ['pty "filler" { command "x" }', 1, 'task name "filler" is given twice', 3],
    ['command "x"; pty "agent" {}', 14, 'task name "agent" is given twice'],
    ['exec "a/b" { command "x" }', 6, 'may not contain "/"'],
    ['exec "e" { id "-x" }', 15, 'may not start with "-"'],
    ['exec "e" { tags "a" }', 17, 'takes no value'],
    ['exec "e" { tags a=1 }', 17, 'must be a string'],
    ['ding #false', 6, 'takes no value'],
    ['resource "r" uri="a:b"', 1, 'has no _tag'],
    ['resource "r" _tag="t" uri="./b"', 23, 'no absolute URI'],
    ['resource "r" _tag="t" uri="a:b" mode="rw"', 33, 'takes no property "mode"'],
    ['resource r _tag=t uri=a:b; resource r _tag=t uri=a:c', 28, 'given twice'],
    ['plugin "../x"', 8, 'may not contain "/"'],
    ['plugin "a-b"; plugin "A.b"', 15, 'already sets $TENURE_PLUGIN_A_B'],
    ['render { copy "a" }', 10, 'needs 2 values'],
    ['render { file "a" }', 10, 'needs 2 values'],
    ['render { file "a" "b" { content "c" } }', 19, 'too many values'],
    ['render { file "a" { text "c" } }', 21, 'one content node'],
    ['render { git-exclude }', 10, 'needs a value'],
  ])('%s', (body, column, cause, line = 2) => {
    expect(issuesOf(withBody(body))).toEqual([
      { severity: 'error', code: 'parse-error', line, column, message: expect.stringContaining(cause) },
    ]);
    expect(load(withBody(body)).nodes[0]).toMatchObject({ agent: null, id: { busId: 'dev3.pine' } });
  });
});

test.each([
  [withBody('type "batch"'), 'unknown-type'],
  [withBody('pty { command "x" }'), 'unknown-task-kind'],
  [withBody('render { file "../a" "" }'), 'render-error'],
  [withBody('render { copy "a" "/etc/a" }'), 'render-error'],
  [withBody('render { file "a/" "" }'), 'render-error'],
  [withBody('render { json-upsert "a" "{a: $PORT}" }'), 'render-error'],
  [withBody('render { json-upsert "a" "[]" }'), 'render-error'],
  [withBody(`render { json-upsert "a" #"{"a":${'['.repeat(32)}${']'.repeat(32)}}"# }`), 'render-error'],
  [withBody('render { ensure-line "a" "b\\nc" }'), 'render-error'],
  ['agent', 'not-runnable'],
  ['agent { pty "a" { cwd "x" }; retired #true }', 'not-runnable'],
  ['agent host="dev3" { command "x" }', 'parse-error'],
  ['agent "pine" "oak" { command "x" }', 'parse-error'],
  ['agent { comand "x" }', 'parse-error'],
])('%j is one %s', (source, code) => expect(summary(source)).toEqual([`error ${code}`]));

describe('unknown nodes', () => {
  test.each([
    ['retierd #true', 'retired'],
    ['Retired #true', 'retired'],
    ['retire #true', 'retired'],
    ['retired: #true', 'retired'],
    ['DESIRED_STATE "retired"', 'desired-state'],
    ['restart { atempts 1 }', 'attempts'],
    ['exec "e" { cwb "x" }', 'cwd'],
    ['render { ensure_line "a" "b" }', 'ensure-line'],
  ])('%s is a slip, and an error', (body, intended) => {
    expect(issuesOf(withBody(body))).toMatchObject([
      { severity: 'error', message: expect.stringContaining(`write ${intended}.`) },
    ]);
  });

  test.each(['colour "red"', 'constructor', '__proto__', 'exec "e" { model "x" }', 'render { symlink }'])(
    '%s is a warning, and the agent loads',
    (body) => {
      expect(summary(withBody(body))).toEqual(['warn unknown-node']);
      expect(load(withBody(body)).nodes[0].agent).not.toBeNull();
    },
  );

  test("other tools' nodes pass silently", () => {
    expect(
      summary(withBody('harness a; model b; persona c; permissions { d }; transport e; strategy f')),
    ).toEqual([]);
  });
});

test("all of a file's problems come at once, in order", () => {
  const source = `agent {
    retired "yes"
    env { A; ST_AGENT "other" }
    exec { keep 1 }
    colour "red"
    render { copy; file }
  }`;
  expect(issuesOf(source).map(({ line }) => line)).toEqual([1, 2, 3, 3, 4, 4, 5, 6, 6]);
});

test.each(['adapter "other"', 'pty "a" { command "x"; adapter "other" }'])('%s names no adapter', (body) => {
  const message = expect.stringMatching(
    /^adapter cannot be "other"; write "claude" or "codex" or .* or "none"\.$/,
  );
  const column = body.indexOf('"other"') + 1;
  expect(issuesOf(withBody(body))).toEqual([
    { severity: 'error', code: 'parse-error', line: 2, column, message },
  ]);
  expect(load(withBody(body)).nodes[0].agent).toBeNull();
});
