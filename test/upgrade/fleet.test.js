import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { rig } from '../agents/support/rig.js';
import { currentOf, folderOf, generationsOf, installWords, release } from '../operations/plugins/support.js';
import { withWorktrees } from '../operations/gc/support.js';
import { isAlive, processesIn, until } from '../support/processes.js';
import { task } from '../support/sandbox.js';
import { kill, startStray } from '../support/scenes.js';
import { openTerminal } from '../support/terminal.js';
import { buildRelease, RELEASES } from './releases.js';

const REPORT = 'echo $$ >> "$TENURE_SEAT/$TENURE_TASK.pids"';
const AGENTS = ['pine', 'willow', 'parked', 'lost'];

/** A fleet that only the release has touched. `old` runs a command of the release, and gives its document. */
async function releasedFleet(dist) {
  const box = await withWorktrees('work');
  const cli = `${dist}/tenure.cjs`;
  const old = async (...words) => JSON.parse((await box.run(['--json', ...words], { cli })).stdout);
  await old(...installWords(folderOf(box, release(1))));
  box.declare(
    'pine',
    `workspace "${box.path('work')}"`,
    'render { file ".claude/persona.md" "be kind" }',
    task('pty', 'main', `${REPORT}; echo from the release; exec cat`),
    task('exec', 'side', `${REPORT}; echo logged; exec sleep 600`),
  );
  box.declare(
    'willow',
    'plugin "guards"',
    task('exec', 'main', `${REPORT}; $TENURE_PLUGIN_GUARDS/hook; exec sleep 600`),
  );
  box.declare(
    'parked',
    'restart { attempts 1; mode "fail" }',
    task('pty', 'main', `${REPORT}; test -e fixed && exec sleep 600`),
  );
  const stray = await startStray(box, 'dev3.lost');
  box.declare('lost', task('exec'));

  const supervisor = await box.supervise([], { cli });
  const pids = [await box.pid('pine'), await box.pid('pine', 'side'), await box.pid('willow')];
  await until(() => supervisor.stdout.includes('parked.main: parked'));
  await old(...installWords(folderOf(box, release(2))));
  box.write('work/node_modules/left/index.js', 'built');
  return { box, old, supervisor, pids, stray };
}

/** Today's build does not speak to the terminals of the first release. */
const hasUsableTerminals = (commit) => commit !== RELEASES[0];

describe.each(RELEASES)("a fleet that %s started, under today's build,", (commit) => {
  let dist;
  beforeAll(() => void (dist = buildRelease(commit)), 600_000);

  test('reads as it did, while the old supervisor still runs', async () => {
    const { box, old, supervisor } = await releasedFleet(dist);
    for (const words of [
      'tasks',
      'ls',
      'events',
      'validate',
      'plugin ls',
      'plugin verify',
      ...(hasUsableTerminals(commit) ? ['peek pine'] : []),
      'logs pine.side',
    ])
      expect(await box.json(words.split(' ')), words).toMatchObject(await old(...words.split(' ')));
    expect(
      (await box.json(['tasks'])).tasks.map(({ runtime, hold, drift }) => [runtime.state, hold?.code, drift]),
    ).toEqual([
      ['stray', 'stray', false],
      ['exited', 'parked', false],
      ['running', undefined, false],
      ['running', undefined, false],
      ['running', undefined, true],
    ]);
    expect(await box.ok(['agents'])).toMatchObject({ schema: 'tenure.ls.v1' });
    expect(await box.json(['doctor'])).toMatchObject({ supervisorPid: supervisor.pid });
    expect(await box.json(['up'])).toMatchObject({ code: 'supervisor-running' });
    await box.ok(['restart', 'pine']);
    // The old supervisor may have given the new launch to its own keeper.
    await until(() => box.log('dev3.pine.main').split('from the release').length === 3);
    if (hasUsableTerminals(commit)) await box.ok(['peek', 'pine', '--wait', 'from the release']);
  });

  test('is adopted, attached to, restarted, retired, unpublished and reclaimed', async () => {
    const { box, old, supervisor, pids, stray } = await releasedFleet(dist);
    await supervisor.stop();
    const successor = await box.supervise(['--no-plugin-sweep']);
    await until(() => pids.every((pid) => successor.stdout.includes(`pid ${pid}\n`)));
    expect([pids.filter(isAlive), box.pids('parked').length, box.pids('lost')]).toEqual([pids, 2, []]);

    if (hasUsableTerminals(commit)) {
      const terminal = openTerminal(box, 'tenure attach pine');
      await terminal.shows('from the release');
      terminal.type('typed today\r\x1c');
      await terminal.shows('detached');
      await box.ok(['send', 'pine', 'sent today', '--key', 'enter']);
      expect((await box.ok(['peek', 'pine', '--wait', 'sent today'])).text).toContain('typed today');
    } else {
      for (const words of ['peek pine', 'send pine hello', 'restart pine --when-idle'])
        expect(JSON.stringify(await box.json(words.split(' '))), words).toContain('"keeper-outdated"');
      await openTerminal(box, 'tenure attach pine').shows('tenure restart');
    }

    // The old keeper reports this exit to the new supervisor.
    await kill(pids[1]);
    await box.pid('pine', 'side', 2);
    box.write(box.seat('parked', 'fixed'), '');
    for (const name of ['pine', 'willow', 'parked']) await box.ok(['restart', name]);
    await until(() => box.log('dev3.willow.main') === 'release 1\nrelease 2\n');
    expect(await box.untilRow('dev3.parked.main', 'running')).toMatchObject({ hold: null, restarts: 2 });

    // A retire that the release began is known to its repeat.
    await successor.stop();
    const before = box.digest('lost');
    const { sha256 } = await old('agent', 'retire', 'lost', '--expect-sha256', before);
    expect(await box.ok(['agent', 'retire', 'lost', '--expect-sha256', before])).toMatchObject({ sha256 });
    expect(await box.unpublish('lost', before)).toMatchObject({ status: 'generation-conflict', exit: 3 });
    expect(await box.unpublish('lost')).toMatchObject({
      status: 'retirement-pending',
      exit: 4,
      tasks: [{ pids: [stray] }],
    });
    for (const name of AGENTS)
      expect(await box.ok(['agent', 'retire', name, '--unpublish'])).toMatchObject({ status: 'removed' });
    await until(() => processesIn(box.root).length === 0, 'every task and keeper to be gone');

    await old('gc', '--grace', '0s', '--output', 'manifest.json');
    const { removed } = await box.ok(['gc', 'apply', '--manifest', 'manifest.json']);
    expect(new Set(removed.map(({ kind }) => kind))).toEqual(
      new Set(['plugin-generation', 'log', 'generated-artifact', 'worktree']),
    );
    expect([fs.existsSync(box.path('work')), generationsOf(box)]).toEqual([false, [currentOf(box)]]);
    expect(box.pids('pine')).toHaveLength(2);
  });
});

describe("a task of the first release, under today's build,", () => {
  let dist;
  beforeAll(() => void (dist = buildRelease(RELEASES[0])), 600_000);

  test('has its codex agents named as sharing a daemon, and moved out of it by a restart', async () => {
    const box = await rig('codex');
    await box.trustRepo();
    for (const name of ['pine', 'oak']) {
      box.declareInRepo(name, 'argv "codex"');
      await box.run(['up', '--once'], { cli: `${dist}/tenure.cjs` });
      await until(() => box.log(`dev3.${name}`).includes('Ask anything'));
      await until(() => box.read('home/daemon.pid'));
    }
    expect(await box.prompt('pine', 'hello')).toMatchObject({ code: 'keeper-outdated', typed: false });
    expect(await box.row('dev3.pine')).toMatchObject({
      drift: false,
      activity: { state: 'unknown', message: expect.stringContaining('restart') },
    });
    expect(await box.json(['agent', 'retire', 'oak', '--unpublish'])).toMatchObject({
      code: 'runtime-unknown',
    });

    const { fix } = (await box.json(['doctor'])).findings.find(({ agent }) => agent === 'dev3.pine');
    await box.sh(fix);
    expect(await box.answer('pine', 'hello')).toBe('echo hello');
    expect(await box.unpublish('oak')).toMatchObject({ status: 'removed' });
  });
});
