import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { emptyHistory } from '../../../src/runtime/observe/history.js';
import { plan } from '../../../src/supervisor/reconcile/plan.js';
import { decideRestart } from '../../../src/supervisor/reconcile/restart-policy.js';

const NOW_MS = 1_000_000_000;
const AT = new Date(NOW_MS - 5000).toISOString();
const POLICY = { attempts: 3, intervalMs: 60_000, delayMs: 0, mode: 'delay' };

const taskOf = (runtimeId, fields) => ({
  runtimeId,
  name: runtimeId,
  kind: 'exec',
  program: { command: 'x' },
  keep: false,
  lifecycle: 'service',
  ...fields,
});
const valid = (desiredState, tasks, restart = POLICY) => ({
  kind: 'valid',
  agent: { busId: 'h.a', desiredState, tasks, restart },
});
const seen = (fields) => ({
  launches: [],
  conflictingLaunches: [],
  obstacles: [],
  strays: [],
  histories: new Map(),
  unknown: null,
  foreign: null,
  ...fields,
});

const LIVE = { members: [{ pid: 10 }], isCollectable: false };
const EXIT = { exited: { at: AT, exitCode: 1, signal: null, error: null } };
const DAMAGED = { claim: null, problem: { kind: 'damaged', message: 'damaged' } };

/** The launches that judging can give: [state, fields, fields of the record]. */
const SHAPES = {
  starting: ['starting', { isCollectable: false }, { started: null }],
  running: ['running', LIVE],
  crippled: ['running', { ...LIVE, hasLostTerminal: true, keeper: 'gone' }],
  stopping: ['stopping', LIVE, { stopping: [{ reason: 'ordered' }] }],
  ended: ['exited', {}, EXIT],
  stopped: ['exited', {}, { ...EXIT, stopping: [{ reason: 'ordered' }] }],
  leftovers: ['exited', LIVE, EXIT],
  vanished: ['vanished', { keeper: 'gone' }],
  exitComing: ['vanished', {}],
  unscanned: ['unknown', { isCollectable: false, error: 'scan' }],
  damagedAlive: ['unknown', { ...LIVE, error: 'damaged' }, DAMAGED],
  damagedDead: ['unknown', { error: 'damaged' }, DAMAGED],
};

function launchOf(runtimeId, shape) {
  const [state, fields, recorded] = SHAPES[shape];
  const record = {
    runtimeId,
    tag: `tag ${runtimeId}`,
    claim: { at: AT },
    problem: null,
    started: { at: AT },
    stopping: [],
    exited: null,
    ...recorded,
  };
  return {
    record,
    state,
    error: null,
    members: [],
    keeper: 'alive',
    fromEarlierBoot: false,
    isCollectable: true,
    hasLostTerminal: false,
    shape,
    ...fields,
  };
}

test.each([
  ['running', valid('running', [taskOf('t')]), 'adopt', 'launch', 'launch'],
  ['running, keep', valid('running', [taskOf('t', { keep: true })]), 'adopt', 'hold', 'launch'],
  [
    'running, adopt-only',
    valid('running', [taskOf('t', { lifecycle: 'adopt-only' })]),
    'adopt',
    'hold',
    'hold',
  ],
  ['suspended', valid('suspended', [taskOf('t')]), 'stop', 'collect', ''],
  ['suspended, keep', valid('suspended', [taskOf('t', { keep: true })]), 'stop', 'leave', ''],
  ['retired, keep', valid('retired', [taskOf('t', { keep: true })]), 'stop', 'collect', ''],
  ['the task is no longer in it', valid('running', []), 'stop', 'collect', ''],
  ...['missing', 'broken', 'duplicated'].map((kind) => [kind, { kind, message: kind }, 'leave', 'leave', '']),
])('the table: %s', (_, desired, ...expected) => {
  const actions = (launches) =>
    plan(desired, seen({ launches }), NOW_MS)
      .map(({ action }) => action)
      .join();
  expect([[launchOf('t', 'running')], [launchOf('t', 'ended')], []].map(actions)).toEqual(expected);
});

test.each([
  ['running', {}, {}, { action: 'hold', hold: { code: 'asleep' } }],
  ['running', { fromEarlierBoot: true }, { exited: null }, { action: 'hold', hold: { code: 'asleep' } }],
  ['running', {}, { isWanted: true }, { action: 'launch', isAttempt: false }],
  ['running', LIVE, { isWanted: true }, { action: 'stop', reason: 'sleep' }],
  ['suspended', {}, { isWanted: true }, { action: 'collect' }],
  ['retired', {}, {}, { action: 'collect' }],
])('a task that was put to sleep, declared %s, with %j and %j', (desiredState, fields, recorded, step) => {
  const launch = { ...launchOf('t', 'ended'), keeper: 'gone', ...fields };
  Object.assign(launch.record, { stopping: [{ reason: 'sleep' }] }, recorded);
  const desired = valid(desiredState, [taskOf('t')], { ...POLICY, attempts: 0, mode: 'fail' });
  expect(plan(desired, seen({ launches: [launch] }), NOW_MS)).toMatchObject([step]);
});

describe('over generated states', () => {
  const IDS = ['a', 'b', 'c'];
  const perId = (make) =>
    fc.tuple(...IDS.map((id) => fc.option(make(id), { freq: 3 }))).map((list) => list.filter(Boolean));
  const rarely = (arbitrary, otherwise) =>
    fc.oneof({ arbitrary: fc.constant(otherwise), weight: 6 }, arbitrary);
  const policies = fc.record({
    attempts: fc.nat(3),
    intervalMs: fc.integer({ min: 1, max: 60_000 }),
    delayMs: fc.nat(10_000),
    mode: fc.constantFrom('delay', 'fail'),
  });
  const tasks = perId((id) =>
    fc
      .record({ keep: rarely(fc.boolean(), false), lifecycle: rarely(fc.constant('adopt-only'), 'service') })
      .map((fields) => taskOf(id, fields)),
  );
  const desires = fc.oneof(
    {
      arbitrary: fc
        .tuple(fc.constantFrom('running', 'running', 'suspended', 'retired'), tasks, policies)
        .map((args) => valid(...args)),
      weight: 4,
    },
    fc.constantFrom('missing', 'broken', 'duplicated').map((kind) => ({ kind, message: kind })),
  );
  const attempts = fc
    .array(fc.integer({ min: NOW_MS - 90_000, max: NOW_MS - 5000 }), { maxLength: 5 })
    .map((list) => list.sort());
  const observations = fc.record({
    launches: perId((id) => fc.constantFrom(...Object.keys(SHAPES)).map((shape) => launchOf(id, shape))),
    conflictingLaunches: rarely(
      perId((id) => fc.constant({ record: { runtimeId: id, claim: { agent: 'h.b' } } })),
      [],
    ),
    obstacles: rarely(
      perId((runtimeId) => fc.constant({ runtimeId, message: 'foreign' })),
      [],
    ),
    strays: rarely(fc.constant([{ tag: 'stray', members: [{ pid: 11 }] }]), []),
    histories: perId((id) =>
      attempts.map((attemptsAtMs) => [id, { ...emptyHistory('h.a'), attemptsAtMs }]),
    ).map((pairs) => new Map(pairs)),
    unknown: rarely(fc.constant('scan'), null),
    foreign: rarely(fc.constant('st2'), null),
  });
  const always = (check) =>
    fc.assert(
      fc.property(
        desires,
        observations,
        (desired, observed) => void check(plan(desired, observed, NOW_MS), desired, observed),
      ),
      { seed: 20_261, numRuns: 1500 },
    );
  const only = (steps, ...actions) => steps.filter(({ action }) => actions.includes(action));
  const taskFor = (desired, runtimeId) => desired.agent?.tasks.find((task) => task.runtimeId === runtimeId);

  test('it is pure, and gives a runtime id one step at most', () => {
    always((steps, desired, observed) => {
      expect(plan(structuredClone(desired), structuredClone(observed), NOW_MS)).toEqual(steps);
      const ids = steps.flatMap(({ runtimeId }) => runtimeId ?? []);
      expect(ids).toEqual([...new Set(ids)]);
    });
  });

  test('it launches only what is wanted, and only where nothing is or may be', () => {
    let launches = 0;
    always((steps, desired, observed) => {
      for (const { runtimeId, replaces } of only(steps, 'launch')) {
        launches += 1;
        expect([desired.agent.desiredState, taskFor(desired, runtimeId).lifecycle]).toEqual([
          'running',
          'service',
        ]);
        expect([observed.unknown, observed.foreign, observed.strays]).toEqual([null, null, []]);
        const inTheWay = [
          ...observed.launches,
          ...observed.conflictingLaunches,
          ...observed.obstacles,
        ].filter((found) => (found.record ?? found).runtimeId === runtimeId);
        expect(inTheWay).toEqual(replaces ? [replaces] : []);
        if (replaces)
          expect([replaces.isCollectable, taskFor(desired, runtimeId).keep]).toEqual([true, false]);
      }
    });
    expect(launches).toBeGreaterThan(100);
  });

  test('a missing or broken spec begins no stop and loses no readable record', () => {
    always((steps, desired) => {
      if (desired.kind === 'valid') return;
      for (const { launch } of only(steps, 'stop', 'stop-stray', 'collect', 'launch', 'park'))
        expect(['stopping', 'damagedDead']).toContain(launch.shape);
    });
  });

  test('it collects only what cannot gain a member, and never stops a healthy wanted task', () => {
    always((steps, desired) => {
      for (const { launch } of only(steps, 'collect')) expect(launch.isCollectable).toBe(true);
      for (const { launch, runtimeId } of only(steps, 'stop'))
        if (desired.agent?.desiredState === 'running' && taskFor(desired, runtimeId))
          expect(['crippled', 'stopping', 'leftovers']).toContain(launch.shape);
    });
  });

  test('retirement stops every process and collects every dead record, whatever is unknown', () => {
    always((steps, desired, { launches, strays }) => {
      if (desired.agent?.desiredState !== 'retired') return;
      expect(only(steps, 'stop').map((step) => step.launch)).toEqual(
        launches.filter(({ members }) => members.length > 0),
      );
      expect(only(steps, 'collect').map((step) => step.launch)).toEqual(
        launches.filter(({ isCollectable }) => isCollectable),
      );
      expect(only(steps, 'stop-stray')).toHaveLength(strays.length);
    });
  });

  test('no window ever holds more restarts than the policy allows, and only "fail" gives up', () => {
    const lifetimes = fc.array(fc.nat(30_000), { minLength: 1, maxLength: 20 });
    const property = fc.property(policies, lifetimes, (policy, livesMs) => {
      const restarts = [];
      let nowMs = NOW_MS;
      for (const lifeMs of livesMs) {
        const endedMs = (nowMs += lifeMs);
        const decision = decideRestart(policy, restarts, endedMs, nowMs);
        if (decision.kind === 'park')
          return void expect(policy.mode === 'fail' || policy.attempts === 0).toBe(true);
        if (decision.kind === 'later') nowMs = decision.atMs;
        expect(decideRestart(policy, restarts, endedMs, nowMs)).toEqual({ kind: 'now' });
        restarts.push(nowMs);
        expect(nowMs - endedMs).toBeGreaterThanOrEqual(policy.delayMs);
        expect(restarts.filter((atMs) => atMs > nowMs - policy.intervalMs).length).toBeLessThanOrEqual(
          policy.attempts,
        );
      }
    });
    fc.assert(property, { seed: 20_262, numRuns: 500 });
  });
});
