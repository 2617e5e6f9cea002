import { expect, test } from 'vitest';
import { judgeRecord } from '../../src/runtime/judge.js';
import { bootId, ownPidSpace } from '../../src/platform/machine.js';
import { findMembers } from '../../src/platform/members.js';
import { readStat } from '../../src/platform/proc.js';
import { ScanMemory } from '../../src/platform/scan-memory.js';
import { signalProcess } from '../../src/platform/signal.js';
import { ProcessTable, procSource, scanProcesses } from '../../src/platform/table.js';
import { newLaunchTag, readTag } from '../../src/platform/tags.js';
import { isAlive, statOf, until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { sandbox } from '../support/sandbox.js';

const TAG = '7000000000001000001';
const entry = (pid, fields) => ({ pid, startTicks: pid, parent: 1, session: pid, tag: null, ...fields });

/** A process table that gives these listings in turn, the last one from then on. */
function scripted(listings, states = {}, nowMs = () => 0) {
  return {
    list: () => (listings.length > 1 ? listings.shift() : listings[0]),
    read: (pid) => states[pid] ?? entry(pid),
    nowMs,
  };
}

test.each(['gone', 'zombie'])(
  'a scan follows a chain of processes that fork and are %s before they are read',
  (state) => {
    const table = scanProcesses(scripted([[5], [6], [7], [8]], { 5: state, 6: state, 7: state }));
    expect([table.complete, [...table.byPid.keys()]]).toEqual([true, [8]]);
  },
);

test('a scan finds a child that was born behind the cursor when pids wrapped', () => {
  expect([...scanProcesses(scripted([[900], [300, 900]])).byPid.keys()]).toEqual([900, 300]);
});

test('a scan that never settles is incomplete, and keeps what it found', () => {
  let nowMs = 0;
  const table = scanProcesses(scripted([[5, 6]], { 6: 'gone' }, () => (nowMs += 500)));
  expect([table.complete, [...table.byPid.keys()]]).toEqual([false, [5]]);
});

test('members are the tagged, the named, and their untagged children and session mates', () => {
  const table = new ProcessTable(
    [
      entry(10, { tag: TAG }),
      entry(11, { parent: 10 }),
      entry(12, { session: 11 }),
      entry(13, { parent: 10, session: 10, tag: '8000000000000000001' }),
      entry(14, { parent: 13 }),
      entry(20),
      entry(21),
      // Tagged from inside somebody's shell, which is no member for that.
      entry(30),
      entry(31, { parent: 30, session: 30, tag: TAG }),
    ],
    null,
  );
  const named = [
    { pid: 20, startTicks: 20 },
    { pid: 21, startTicks: 5 },
  ];
  expect(findMembers(table, TAG, named).map(({ pid }) => pid)).toEqual([10, 11, 12, 20, 31]);
});

test('a zombie is dead, and a name cannot pose as other fields', async () => {
  const box = sandbox();
  const parent = box.spawn('sh', [
    '-c',
    'mkfifo gate; cp /bin/sleep "a) Z 1 (b"; (read -r _ < gate) & echo $!; exec "./a) Z 1 (b" 600',
  ]);
  await until(() => parent.stdout && readStat(parent.pid).name === 'a) Z 1 (b');
  await box.sh('echo > gate');
  const zombie = Number(parent.stdout);
  await until(() => statOf(zombie).state === 'Z');
  const table = scanProcesses();
  expect([table.byPid.has(zombie), table.byPid.get(parent.pid).parent]).toEqual([false, process.pid]);
});

test('a signal goes only to the process with that start time', async () => {
  const { pid, done } = sandbox().spawn('sleep', ['600']);
  const { startTicks } = statOf(pid);
  expect([signalProcess({ pid, startTicks: startTicks + 1 }, 'SIGKILL'), isAlive(pid)]).toEqual([
    false,
    true,
  ]);
  expect(signalProcess({ pid, startTicks }, 'SIGTERM')).toBe(true);
  expect((await done).signal).toBe('SIGTERM');
});

test("a scan's memory spares other agents' processes, but never a pid that may have been reused", () => {
  const states = {
    10: entry(10, { tag: TAG }),
    20: entry(20, { tag: '7000000000002000001' }),
    30: entry(30),
    40: 'kernel',
  };
  const cursor = { at: 50, hasWrapped: false };
  let reads = [];
  const memory = new ScanMemory(
    { list: () => [10, 20, 30, 40], read: (pid) => (reads.push(pid), states[pid]), nowMs: () => 0 },
    { lastPid: () => cursor.at, forkCount: () => 1, mayHaveWrappedSince: () => cursor.hasWrapped },
  );
  const readsAfter = (changes) => {
    Object.assign(cursor, changes);
    reads = [];
    expect([...memory.scan((tag) => tag === TAG).byPid.keys()]).toEqual([10, 20, 30]);
    return reads;
  };
  const all = [10, 20, 30, 40];
  expect(
    [{}, { at: 60 }, { at: 15 }, { at: 25 }, { hasWrapped: true }, { at: null, hasWrapped: false }].map(
      readsAfter,
    ),
  ).toEqual([all, [10, 30], all, [10, 20, 30], all, all]);
});

test.each([
  ['nothing was forked meanwhile', { forksPerListing: 0 }, [5]],
  ['something was forked meanwhile', { forksPerListing: 1 }, [5, 2]],
  ['the kernel counts no forks', { forksPerListing: 0, forks: null }, [5, 2]],
  ['the kernel tells no last pid', { forksPerListing: 0, lastPid: null }, [5, 2]],
])('a repeated scan lists again unless it is needless: %s', (_, kernel, found) => {
  let { forks = 100 } = kernel;
  const { forksPerListing, lastPid = 50 } = kernel;
  const source = scripted([[5], [2, 5]]);
  const memory = new ScanMemory(
    { ...source, list: () => ((forks &&= forks + forksPerListing), source.list()) },
    { lastPid: () => lastPid, forkCount: () => forks, mayHaveWrappedSince: () => false },
  );
  expect([...memory.scan(() => true).byPid.keys()]).toEqual(found);
});

test('a repeated scan reads again what seemed gone, although nothing was forked', () => {
  const source = scripted([[5], [5]]);
  let reads = 0;
  const memory = new ScanMemory(
    { ...source, read: (pid) => ((reads += 1) === 1 ? 'gone' : source.read(pid)) },
    { lastPid: () => 50, forkCount: () => 100, mayHaveWrappedSince: () => false },
  );
  expect([...memory.scan(() => true).byPid.keys()]).toEqual([5]);
});

test('a scan with a memory finds the same members as one without, while processes come and go', async () => {
  const box = sandbox();
  const tags = [newLaunchTag(box.catalog, 'dev3.pine'), newLaunchTag(box.catalog, 'dev3.oak')];
  const memory = new ScanMemory();
  const running = [];
  for (let round = 0; round < 12; round += 1) {
    const tag = tags[round % 2];
    const handle = box.spawn('prlimit', [`--locks=${tag}:`, 'sleep', '600']);
    await until(() => readTag(handle.pid) === tag);
    running.push(handle);
    if (round % 3 === 2) await running.shift().stop();

    const membersIn = (table) => findMembers(table, tag, []).map(({ pid }) => pid);
    const members = membersIn(memory.scan((other) => other === tag));
    expect(members).toContain(handle.pid);
    expect(members).toEqual(membersIn(scanProcesses()));
  }
});

testWith('cc')('a process that keeps calling exec from a second thread is never read as gone', async () => {
  const box = sandbox();
  box.write(
    'again.c',
    `#include <pthread.h>
    #include <unistd.h>
    static void *again(void *argv) { execv("./again", argv); _exit(1); }
    int main(int argc, char **argv) { pthread_t other; pthread_create(&other, 0, again, argv); pause(); }`,
  );
  await box.sh('cc -pthread -o again again.c');
  const { pid, stop } = box.spawn(box.path('again'), []);
  const source = { ...procSource, list: () => [pid] };
  let misses = 0;
  for (let scans = 0; scans < 30_000; scans += 1) if (!scanProcesses(source).byPid.has(pid)) misses += 1;
  expect(misses).toBe(0);
  await stop('SIGKILL');
  expect(scanProcesses().byPid.has(pid)).toBe(false);
});

test('a launch is not over while its scope is occupied, and is unknown if that cannot be read', () => {
  const claim = { bootId: bootId(), keeperTag: '8', ...ownPidSpace() };
  const record = { tag: TAG, claim, problem: null, started: null, stopping: [], exited: {} };
  const judged = (scope) => {
    const table = scanProcesses({ ...scripted([[5]]), scopes: () => [{ tag: TAG, pids: [], ...scope }] });
    const { state, isCollectable } = judgeRecord(record, table, []);
    return [state, isCollectable];
  };
  expect(
    [{}, { pids: [5] }, { isOccupied: true }, { error: 'denied' }, { tag: 'other', error: 'denied' }].map(
      judged,
    ),
  ).toEqual([
    ['exited', true],
    ['exited', false],
    ['exited', false],
    ['unknown', false],
    ['exited', true],
  ]);
});
