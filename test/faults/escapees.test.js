// Each scene has a pid namespace of its own, which ends its jobs, and keeps them from other tests' proofs.
import { describe, expect, test } from 'vitest';
import { allNeed, namespaces, ROOT, testWith } from '../support/programs.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';
import { runningAgent } from '../support/scenes.js';

const NAMESPACES = [ROOT.isMet() ? '-npf' : '-rnpf', '--kill-child', '--mount-proc'];

/** What sudo and su do to the limits. */
const RESET = 'prlimit --locks=unlimited: --rss=unlimited:';
const JOB = "trap 'echo >> signalled' TERM HUP INT; echo $$ > job.pid; while :; do sleep 600; done";

const PRELUDE = `
t() { $AS tenure --json "$@" || true; }
await() { until test -s "$1"; do sleep 0.02; done; }
retire() { name=$1; shift; t agent retire "$name" --unpublish "$@"; }
started() { await "$CATALOG/agents/dev3/$1/main.pids"; }
`;

/** `start` runs in the task before it reports its pid. */
const declare = (box, name, start, kind = 'exec') =>
  box.declare(name, task(kind, 'main', `(cd ${box.root}; ${start}); echo $$ >> main.pids; exec sleep 600`));

async function play(box, script) {
  box.write('job', JOB);
  const { code, stderr } = await box.spawn('unshare', [...NAMESPACES, 'sh', '-ec', PRELUDE + script]).done;
  expect(code, stderr).toBe(0);
  return (name) => JSON.parse(box.read(name));
}

const BLOCKED = `t up --once > /dev/null; started pine; await job.pid
  until t doctor | grep -q '"unproven"'; do :; done
  retire pine --timeout 1h > refused; t doctor > doctor
  retire pine --accept-unproven > accepted; retire pine > repeat; kill -0 $(cat job.pid)`;

function expectBlocked(box, said) {
  const named = expect.stringContaining(`pid ${said('job.pid')} (sh job)`);
  const unproven = expect.arrayContaining([named]);
  expect(said('refused')).toMatchObject({ code: 'runtime-unknown', unproven });
  expect(said('doctor').findings).toContainEqual(
    expect.objectContaining({ code: 'unproven', severity: 'fault', message: named }),
  );
  expect(said('accepted')).toMatchObject({ status: 'removed', unproven });
  expect([said('repeat').status, box.read('signalled')]).toEqual(['unchanged', undefined]);
}

const expectProven = ({ status, unproven, message }) =>
  expect([status, unproven], message).toEqual(['removed', undefined]);

describe('a job that has left its launch', () => {
  allNeed(namespaces(...NAMESPACES));

  test.each([
    ...KINDS.map((kind) => ['its tag and its mark', kind, `${RESET} env -i setsid -f sh job`]),
    ['only its tag', 'exec', 'prlimit --locks=unlimited: setsid -f sh job'],
  ])(
    'and lost %s blocks the unpublish of a %s task, is named, and gets no signal',
    async (_, kind, start) => {
      const box = sandbox();
      declare(box, 'pine', start, kind);
      expectBlocked(box, await play(box, BLOCKED));
    },
  );

  test('blocks after a restart too, and no longer than it lives', async () => {
    const box = sandbox();
    declare(box, 'pine', `test -e job.pid || ${RESET} setsid -f sh job`);
    const said = await play(
      box,
      `t up --once > /dev/null; started pine; await job.pid; t restart pine > /dev/null
      retire pine > refused; kill -KILL -$(cat job.pid)
      while kill -0 -$(cat job.pid) 2> /dev/null; do sleep 0.02; done; retire pine > removed`,
    );
    expect(said('refused').code).toBe('runtime-unknown');
    expectProven(said('removed'));
  });

  testWith('cc')('blocks even if its first thread has ended', async () => {
    const box = sandbox();
    box.write(
      'headless.c',
      `#include <pthread.h>
      #include <unistd.h>
      static void *rest(void *none) { pause(); return none; }
      int main() { pthread_t other; pthread_create(&other, 0, rest, 0); pthread_exit(0); }`,
    );
    await box.sh('cc -pthread -o headless headless.c');
    declare(box, 'pine', `${RESET} setsid -f sh -c 'echo $$ > job.pid; exec ./headless'`);
    const said = await play(
      box,
      `t up --once > /dev/null; started pine; await job.pid
      until grep -q zombie /proc/$(cat job.pid)/status; do sleep 0.02; done; retire pine > refused`,
    );
    expect(said('refused').unproven).toEqual([expect.stringContaining(`pid ${said('job.pid')} (headless)`)]);
  });

  test('blocks no other agent, in this catalog or in another', async () => {
    const box = sandbox();
    const others = ['ash', 'elm', 'fir', 'oak', 'yew'];
    for (const name of others) declare(box, name, ':');
    await box.sh('cp -r catalog other');
    declare(box, 'pine', `until test -e go; do sleep 0.02; done; ${RESET} setsid -f sh job`);
    const said = await play(
      box,
      `t up --once > /dev/null; t up --once --catalog other --agent ash > /dev/null; touch go; await job.pid
      for name in ${others.join(' ')}; do retire $name > $name; done
      retire ash --catalog other > twin; retire pine > refused`,
    );
    for (const name of [...others, 'twin']) expectProven(said(name));
    expect(said('refused').code).toBe('runtime-unknown');
  });

  test('blocks no later agent that has the same trace, whatever it starts meanwhile', async () => {
    const box = sandbox();
    declare(box, 'pine', ':');
    box.write(
      'older',
      'until test -s filter; do sleep 0.02; done; cat filter > /proc/$$/coredump_filter; sh job',
    );
    const said = await play(
      box,
      `setsid -f sh older; sleep 0.02; t up --once > /dev/null; started pine
      echo 0x$(cat /proc/$(cat catalog/agents/dev3/pine/main.pids)/coredump_filter) > filter
      await job.pid; retire pine > removed`,
    );
    expectProven(said('removed'));
  });

  test('blocks nothing if it was detached, or never came from a launch', async () => {
    const box = sandbox();
    declare(box, 'pine', `tenure detach -- ${RESET} setsid -f sh job`);
    const said = await play(
      box,
      't up --once > /dev/null; started pine; await job.pid; setsid -f sleep 600; retire pine > removed',
    );
    expectProven(said('removed'));
  });

  test.each([
    ['ro', { code: 'runtime-unknown', unproven: [expect.stringContaining('coredump_filter')] }],
    ['rw', { status: 'removed' }],
  ])('is ruled out only if the launch could be given a trace: /proc is %s', async (mode, expected) => {
    const box = sandbox();
    declare(box, 'pine', ':');
    const said = await play(
      box,
      `mount -o remount,bind,${mode} /proc; t up --once > /dev/null; started pine; retire pine > answer`,
    );
    expect(said('answer')).toMatchObject(expected);
  });

  test('blocks nothing outside its container', async () => {
    const { box, pid } = await runningAgent('exec');
    box.write('job', JOB);
    const job = `echo 0x${box.read(`/proc/${pid}/coredump_filter`).trim()} > /proc/$$/coredump_filter; exec sh job`;
    box.spawn('unshare', [...NAMESPACES, 'sh', '-c', `${RESET} setsid -f sh -c '${job}'; exec sleep 600`]);
    await box.sh('until test -s job.pid; do sleep 0.02; done');
    expectProven(await box.json(['agent', 'retire', 'pine', '--unpublish']));
  });
});

describe('the real programs', () => {
  allNeed(ROOT, namespaces(...NAMESPACES), 'sudo', 'su');

  /** The namespace gets users and sudoers of its own. */
  async function withUsers(start, user, script) {
    const box = sandbox();
    declare(box, 'pine', start);
    box.copyBuild();
    box.write(
      'bin/tenure',
      `#!/bin/sh\nexec ${box.path('node')} ${box.path('dist/tenure.cjs')} "$@"\n`,
      0o755,
    );
    const uid = user === 'root' ? 0 : 1234;
    await box.sh(`cp ${process.execPath} node; chown -R ${uid} .; chmod 777 .; mkdir etc
        printf 'root:x:0:0::/:/bin/sh\\nann:x:1234:1234::/:/bin/sh\\n' > etc/passwd
        printf 'root:*:1::::::\\nann:*:1::::::\\n' > etc/shadow
        printf 'Defaults !fqdn\\nALL ALL=(ALL) NOPASSWD: ALL\\n' > etc/sudoers; chmod 440 etc/sudoers`);
    const setUp = `mount -t tmpfs none /run; for file in passwd shadow sudoers; do mount --bind etc/$file /etc/$file; done
        AS='setpriv --reuid ${uid} --regid ${uid} --clear-groups'`;
    return [box, await play(box, `${setUp}\n${script}`)];
  }

  test.each([
    ['root', 'sudo setsid -f sh job'],
    ['ann', 'sudo setsid -f sh job'],
    ['root', "su ann -c 'sh job &'"],
    ['ann', `sudo su ann -c 'sh job &'`],
  ])("%s's `%s` blocks the unpublish, is named, and gets no signal", async (user, start) => {
    expectBlocked(...(await withUsers(start, user, BLOCKED)));
  });

  test('the flag does not pass a root process that is known to be in the task', async () => {
    const [box, said] = await withUsers(
      `sudo sh -c 'sh job < /dev/null &' < /dev/null`,
      'ann',
      `t up --once > /dev/null; started pine; await job.pid
        retire pine --accept-unproven --timeout 1s > pending; kill -KILL -$(cat catalog/agents/dev3/pine/main.pids)
        retire pine > removed`,
    );
    expect(said('pending')).toMatchObject({
      status: 'retirement-pending',
      tasks: [{ pids: expect.arrayContaining([said('job.pid')]) }],
    });
    expectProven(said('removed'));
    expect(box.read('signalled')).toBeUndefined();
  });

  test("a sudo that has ended, a detached one and somebody else's block nothing", async () => {
    const [, said] = await withUsers(
      'sudo true; tenure detach -- sudo setsid -f sh job',
      'ann',
      't up --once > /dev/null; started pine; await job.pid; $AS sudo setsid -f sleep 600; retire pine > removed',
    );
    expectProven(said('removed'));
  });
});

test('under a finite hard limit on resident memory nothing is launched, since it could have no mark', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const under = async (limits, ...words) =>
    JSON.parse((await box.spawn('prlimit', [`--rss=${limits}`, 'tenure', '--json', ...words]).done).stdout);
  const refusal = { code: 'tagging-unavailable', message: expect.stringContaining('resident memory') };
  expect(await under('8000000000:8000000000', 'up', '--once')).toMatchObject(refusal);
  expect((await under('8000000000:8000000000', 'doctor')).findings).toContainEqual(
    expect.objectContaining(refusal),
  );
  expect(box.record('dev3.pine.main')).toBeUndefined();
  expect(await under('8000000000:8000000000', 'detach', '--', 'true')).toMatchObject({ exitCode: 0 });

  await under('8000000000:', 'up', '--once');
  expect(box.read(`/proc/${await box.pid('pine')}/limits`)).toMatch(/^Max resident set +6\d{18} /m);
});
