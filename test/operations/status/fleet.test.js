import fs from 'node:fs';
import { expect, test } from 'vitest';
import { logoutRisk, readLoginSettings } from '../../../src/platform/logind.js';
import { signal, statOf, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import { editJson, failure, RETIRED, runningAgent, startStray } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

/** One agent in each kind of trouble. */
async function troubledFleet() {
  const box = sandbox();
  const fine = [
    'name "Fine"',
    'description "All\\u{1b}[2J well"',
    'resource "home" _tag="site" uri="https://example.com/a%20b"',
  ];
  box.declare('fine', task('pty'), task('exec', 'side'), ...fine);
  box.declare('parked', task('exec', 'main', 'test -e mended && exec sleep 600'), 'restart { attempts 0 }');
  for (const name of ['drifted', 'orphan', 'retiring', 'stray']) box.declare(name, task('exec'));
  await box.upOnce();
  await box.untilRow('dev3.parked.main', 'exited');
  box.declare('drifted', task('exec'), 'env { NEW "1" }');
  fs.rmSync(box.seat('orphan', 'agent.kdl'));
  box.declare('retiring', task('exec'), RETIRED);
  await startStray(box, 'dev3.stray');
  return box;
}

test('ls sets what is wanted beside what is so, and lists broken specs too', async () => {
  const box = await troubledFleet();
  box.write(box.seat('broken', 'agent.kdl'), 'agent {');
  box.write('catalog/agent.kdl', '"');
  box.write('catalog/agents/dev4/far/agent.kdl', 'agent { command "true" }');
  await box.ok(['status', 'fine', '--set', 'busy']);

  const { agents } = await box.ok(['agents']);
  expect(
    agents.map((row) => [
      row.identity,
      row.desiredState,
      row.actualState,
      row.problems.map(({ code }) => code).join(),
    ]),
  ).toEqual([
    ['agent.kdl', null, 'unknown', 'broken'],
    ['dev3.broken', null, 'stopped', 'broken'],
    ['dev3.drifted', 'running', 'running', 'drift'],
    ['dev3.fine', 'running', 'running', ''],
    ['dev3.orphan', null, 'running', 'orphaned'],
    ['dev3.parked', 'running', 'stopped', 'parked'],
    ['dev3.retiring', 'retired', 'running', ''],
    ['dev3.stray', 'running', 'partial', 'stray'],
    ['dev4.far', 'running', 'unknown', ''],
  ]);
  expect(agents[3]).toMatchObject({
    status: 'busy',
    name: 'Fine',
    retired: false,
    tasksUp: 2,
    resources: [{ name: 'home', uri: 'https://example.com/a%20b' }],
  });
  const { stdout } = await box.run(['ls']);
  expect(stdout).toMatch(/^dev3\.fine .* running \d+[sm] +2\/2 +busy +All \[2J well$/m);
  expect(stdout).not.toContain('\x1b');
  const terminal = openTerminal(box, 'tenure ls; exec sleep 600');
  await terminal.shows('dev4.far');
  expect(terminal.raw).toContain('\x1b[32mrunning');

  const card = (await box.run(['agent', 'show', 'fine'])).stdout;
  expect(card).toContain('All\\u{1b}[2J well');
  for (const fact of [
    'exec sleep 600',
    box.seat('fine'),
    `${await box.pid('fine')}`,
    'memory',
    'logs/dev3.fine.side.log',
  ])
    expect(card).toContain(fact);
});

test('each finding of doctor comes with a command that fixes it', async () => {
  const box = await troubledFleet();
  const { findings, exit } = await box.json(['doctor']);
  const found = findings.filter(({ agent }) => agent);
  expect([exit, ...found.map(({ severity, code }) => `${severity} ${code}`).sort()]).toEqual([
    1,
    'fault orphan',
    'fault parked',
    'fault retirement-incomplete',
    'fault stray',
    'warn drift',
  ]);
  box.write(box.seat('parked', 'mended'), '');
  for (const { fix } of found) await box.sh(fix);
  expect((await box.ok(['doctor'])).findings.filter(({ agent }) => agent)).toEqual([]);

  expect(await box.json(['doctor', '--require-supervisor'])).toMatchObject({ exit: 1, supervisorPid: null });
  const { pid } = await box.supervise();
  expect(await box.json(['doctor', '--require-supervisor'])).toMatchObject({ exit: 0, supervisorPid: pid });
});

test('doctor finds a foreign stamp, ding, and tagging that does not work', async () => {
  const { box } = await runningAgent('exec');
  box.declare('pine', task('exec'), 'ding');
  expect((await box.upOnce()).changes[0].message).toContain('ding');
  editJson(box.hostPath('stamp.json'), { machineId: 'another' });
  const { findings, exit } = await box.json(['doctor']);
  expect([exit, ...findings.map(({ code }) => code)]).toEqual([1, 'foreign-stamp', 'ding', 'no-supervisor']);
  await box.sh(findings[0].fix);

  const limited = async (command) =>
    JSON.parse((await box.spawn('prlimit', ['--locks=5', 'tenure', ...command, '--json']).done).stdout);
  // Root may raise a hard limit, and then tagging does work.
  const mayRaise =
    (await box.spawn('prlimit', ['--locks=5', 'prlimit', '--locks=9:', 'true']).done).code === 0;
  expect((await limited(['doctor'])).findings.some(({ code }) => code === 'tagging-unavailable')).toBe(
    !mayRaise,
  );
  expect((await limited(['up', '--once'])).code).toBe(mayRaise ? undefined : 'tagging-unavailable');
});

test('a keeper is at risk in a login session that logind ends, or in a user manager that does not linger', () => {
  const box = sandbox();
  const risks = () =>
    [
      '0::/user.slice/user-1000.slice/session-4.scope',
      '0::/user.slice/user-1000.slice/user@1000.service/app.slice/tenure.service',
      '0::/system.slice/x.service',
    ].map((cgroup) => logoutRisk(cgroup, () => readLoginSettings(box.root, 'me')));
  box.write('etc/systemd/logind.conf', '[Login]\n#KillUserProcesses=no\n');
  expect(risks()).toEqual([undefined, 'no-linger', undefined]);
  box.write('etc/systemd/logind.conf.d/kill.conf', '[Login]\nKillUserProcesses = yes\n');
  box.write('var/lib/systemd/linger/me', '');
  expect(risks()).toEqual(['session', undefined, undefined]);
  box.write('etc/systemd/logind.conf.d/spare.conf', '[Login]\nKillExcludeUsers=root me\n');
  expect(risks()).toEqual([undefined, undefined, undefined]);
});

test("show sums memory and CPU over a task's whole tree", async () => {
  const hog = `node -e "const held = Buffer.alloc(80e6, 1); while (process.cpuUsage().user < 3e5); console.log('full'); setInterval(() => held, 1e6)"`;
  const { box } = await runningAgent('exec', task('exec', 'main', `echo $$ >> main.pids; ${hog} & wait`));
  await until(() => box.log('dev3.pine.main').includes('full'));
  const [{ memoryBytes, cpuSeconds, pids }] = (await box.ok(['agent', 'show', 'pine'])).tasks;
  expect([memoryBytes > 80e6, cpuSeconds > 0.25, pids.length]).toEqual([true, true, 2]);
});

test('status is one word in the seat: offline if missing, unknown if stale', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const path = box.seat('pine', 'status');
  expect(
    await box.sh('tenure status pine; ST_AGENT=dev3.pine tenure status --set dnd; tenure status pine'),
  ).toBe('offline\ndnd\ndnd\n');
  expect(box.read(path)).toBe('dnd\n');
  for (const [minutes, status] of [
    [10, 'dnd'],
    [16, 'unknown'],
  ]) {
    fs.utimesSync(path, new Date(), new Date(Date.now() - minutes * 60_000));
    expect(await box.ok(['status', 'pine'])).toMatchObject({ status });
  }
  expect(await box.json(['status'])).toMatchObject(failure('usage', 2));
  expect(await box.json(['status', 'pine', '--set', 'asleep'])).toMatchObject(failure('usage', 2));
  expect(await box.json(['status', 'oak', '--set', 'busy'])).toMatchObject(failure('not-found'));
});

test('doctor names a keeper that is paused', async () => {
  const { box } = await runningAgent('pty');
  const [keeper] = box.keepers();
  signal(keeper, 'SIGSTOP');
  await until(() => statOf(keeper).state === 'T');
  const { findings, exit } = await box.json(['doctor']);
  expect([exit, findings[0].code]).toEqual([1, 'keeper-silent']);
  expect(await box.json(['peek', 'pine', '--timeout', '100ms'])).toMatchObject(failure('timeout'));
  await box.sh(findings[0].fix);
  await box.ok(['doctor']);
});

test('an agent whose seat cannot be read is not taken for an orphan to stop', async () => {
  const { box } = await runningAgent('exec');
  const trap = { at: '^readdir .*/pine$', action: 'EACCES', always: true };
  expect(await box.json(['agent', 'show', 'pine'], { trap })).toMatchObject(failure('io'));
  const { findings } = await box.json(['doctor'], { trap });
  expect(findings.filter(({ fix }) => fix.includes('down'))).toEqual([]);
  expect(findings.find(({ code }) => code === 'orphan').message).toContain('cannot be read');
});
