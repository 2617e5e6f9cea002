// The scenes that CI plays. Each goes on from the one before, since a boot is slow.
import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { USER } from './image.js';
import { cgroupOf, declare, HOME, pidsOf, processes, SAVER, started, tenure } from './steps.js';

const JOURNAL = `${HOME}/a/.tenure/hosts/guest/journal.jsonl`;
const LAUNCH_SCOPE = /\/user@1000\.service\/tenure\.slice\/tenure-7\d{18}-\d{12}\.scope$/;
// sudo hangs up its own terminal as it ends, which may be before the job has left it.
const ROOT_JOBS = [
  `sudo sh -c 'trap "" HUP; setsid -f sleep 7001'`,
  `sudo sh -c 'trap "" HUP; sleep 7002 >/dev/null 2>&1 &'`,
  `sudo su daemon -s /bin/sh -c 'trap "" HUP; setsid -f sleep 7003'`,
].join('; ');

const commandsIn = (guest, cgroup) =>
  guest.root(`ps -o args= -p "$(paste -sd, ${cgroup}/cgroup.procs)" | sort`);
const loggedOut = (guest) =>
  guest.until(
    `! loginctl list-sessions --no-legend | awk '{print $1}' | xargs -rn1 loginctl show-session | grep -Eq '^State=(active|online)'`,
  );

export const SCENES = {
  async 'each kind of task is launched in a scope of its own, and without linger lasts through a logout'(
    guest,
  ) {
    await guest.login(
      declare('a', 'rooted', 'pty', `${ROOT_JOBS}; exec sleep 7000`, 'stop-grace "1s"') +
        declare(
          'a',
          'giver',
          'exec',
          'cat /proc/$$/environ > giver.env; tenure detach --background -- sleep 7004; exec sleep 7000',
          'env { XDG_RUNTIME_DIR "/elsewhere"; TEXT "a $$b %c" }',
        ) +
        'tenure up --once --catalog a',
    );
    await guest.until(`test "$(pgrep -cfx 'sleep 700.')" = 6`);
    const scopes = [];
    for (const name of ['giver', 'rooted'])
      scopes.push(await cgroupOf(guest, (await pidsOf(guest, name))[0]));
    for (const scope of scopes) assert.match(scope, LAUNCH_SCOPE);
    assert.deepEqual(
      [await commandsIn(guest, scopes[0]), await commandsIn(guest, scopes[1])],
      ['sleep 7000', 'sleep 7000\nsleep 7001\nsleep 7002\nsleep 7003'],
    );
    await loggedOut(guest);
    // logind is set to stop the user's manager as soon as the last login has no process.
    const stillThere = await guest.root(
      `loginctl show-user ${USER} -p State; pgrep -cfx 'sleep 700.'; pgrep -cf '[k]eeper.cjs'`,
    );
    assert.equal(stillThere, 'State=closing\n6\n2');
    const { tasks } = await tenure(guest, 'tasks --catalog a');
    assert.deepEqual(
      tasks.map(({ containment, runtime }) => [containment, runtime.state, runtime.pids.length]),
      [
        ['cgroup', 'running', 1],
        ['cgroup', 'running', 4],
      ],
    );
    const variables = await guest.root(
      `tr '\\0' '\\n' < ${HOME}/giver.env | grep -E '^(XDG_RUNTIME_DIR|TEXT|INVOCATION_ID)=' | sort`,
    );
    assert.equal(variables, 'TEXT=a $b %c\nXDG_RUNTIME_DIR=/elsewhere');
  },

  async 'what sudo and su started is ended, even with .tenure/ deleted, and a detached command is not'(
    guest,
  ) {
    // Else the user's manager, and the detached command with it, would end soon after the last keeper.
    await guest.root(`loginctl enable-linger ${USER}`);
    await guest.login('kill -KILL $(cat rooted.pids)');
    // Else the keeper may write the exit into the folder while it is being removed.
    await guest.until(`grep -q '"exit"' ${JOURNAL}`);
    await guest.login('rm -r a/.tenure');
    const { changes } = await tenure(guest, 'up --once --catalog a');
    assert.equal(
      changes.filter(({ message }) => message.startsWith('stray')).length,
      2,
      JSON.stringify(changes),
    );
    for (const name of ['rooted', 'giver']) {
      const { status, containment, message } = await tenure(
        guest,
        `agent retire ${name} --unpublish --catalog a`,
      );
      assert.deepEqual([status, containment], ['removed', 'cgroup'], message);
    }
    assert.equal(await guest.root(`pgrep -afx 'sleep 700.' | cut -d' ' -f2-`), 'sleep 7004');
  },

  async 'the service installs, and its restart disturbs no task'(guest) {
    const hog =
      'until test -e grow; do sleep 1; done; rm grow; (echo 1000 > /proc/self/oom_score_adj; exec tail /dev/zero); echo $? > hog.end; exec sleep 7300';
    await guest.login(
      declare('a', 'onpty', 'pty', SAVER.replace('$0', 'onpty'), 'stop-grace "30s"') +
        declare('a', 'onexec', 'exec', SAVER.replace('$0', 'onexec'), 'stop-grace "30s"') +
        declare('a', 'hog', 'exec', hog) +
        `tenure service install --catalog a --serve --notify 'to="$HOME/told 100%"; cat >> "\${to}"'`,
    );
    for (const name of ['onpty', 'onexec', 'hog']) await started(guest, name);
    await guest.login('systemctl --user restart tenure');
    await guest.until(`journalctl _UID=1000 | grep -q 'adopted.*onpty'`);
    for (const name of ['onpty', 'onexec', 'hog']) assert.equal((await pidsOf(guest, name)).length, 1);
    const { containment, findings } = await tenure(guest, 'doctor --catalog a --require-supervisor');
    assert.deepEqual([containment, findings], ['cgroup', []]);
  },

  async 'the page is served, comes back after a kill, and logs no link'(guest) {
    const served = `journalctl _UID=1000 | grep -c 'serving on http://127.0.0.1:7431'`;
    await guest.until(served);
    await guest.login('systemctl --user kill --kill-whom=main --signal=KILL tenure.serve');
    await guest.until(`test $(${served}) = 2`);
    assert.match((await tenure(guest, 'serve link --catalog a')).link, /:7431\/#code=/);
    assert.doesNotMatch(await guest.root('journalctl _UID=1000'), /#code=/);
  },

  async 'retiring an agent of the service ends what sudo and su started, and the proof rests on its cgroup'(
    guest,
  ) {
    const spec = declare('a', 'served', 'pty', `${ROOT_JOBS}; exec sleep 7000`, 'stop-grace "1s"');
    await guest.login(spec);
    await guest.until(`test "$(pgrep -cfx 'sleep 700[0-3]')" = 4`);
    const scope = await cgroupOf(guest, (await pidsOf(guest, 'served'))[0]);
    assert.match(scope, LAUNCH_SCOPE);
    const { status, containment } = await tenure(guest, 'agent retire served --unpublish --catalog a');
    assert.deepEqual(
      [status, containment, await processes(guest, 'sleep 700[0-3]')],
      ['removed', 'cgroup', ''],
    );
    await guest.until(`! test -e ${scope}`);
  },

  async "the kernel holds an agent's tasks together to its limits, and the cause is shown"(guest) {
    // Each tail holds 60 MiB until its input ends. One fits; two do not.
    const hold = '{ head -c 60M /dev/zero; sleep 7600; } | tail';
    const second = `until test -e more; do sleep 1; done; rm more; echo 1000 > /proc/self/oom_score_adj; exec tail < <(head -c 60M /dev/zero; sleep 7600)`;
    const spin = (name) => `exec ${name} { command "while :; do :; done" }`;
    await guest.login(
      declare(
        'a',
        'capped',
        'exec',
        second,
        'limits { memory "100MiB"; cpu 2 }',
        `pty first { command "${hold}" }`,
      ) +
        declare('a', 'slowed', 'exec', 'exec sleep 7601', 'limits { cpu 0.2 }', spin('one'), spin('two')) +
        declare('a', 'parent', 'exec', 'tail /dev/zero; exec sleep 7602', 'limits { memory "32MiB" }'),
    );
    for (const name of ['capped', 'slowed', 'parent']) await started(guest, name);
    await guest.until(`pgrep -fx 'sleep 7600' && pgrep -fx 'sleep 7602'`);
    const sliceOf = async (name) => dirname(await cgroupOf(guest, (await pidsOf(guest, name)).at(-1)));
    const [capped, slowed] = [await sliceOf('capped'), await sliceOf('slowed')];
    assert.equal(await guest.root(`cd ${capped}; cat memory.max cpu.max`), '104857600\n200000 100000');

    // The order of the events is compared below.
    await guest.until(`grep '"limit"' ${JOURNAL} | grep -q guest.parent.main`);
    const first = await processes(guest, 'sleep 7600');
    await guest.root(`touch ${HOME}/more`);
    await started(guest, 'capped', 2);
    assert.equal(await processes(guest, 'sleep 7600'), first);
    const { agents } = await tenure(guest, 'ls --catalog a');
    const problemsOf = (name) =>
      agents.find(({ identity }) => identity === `guest.${name}`).problems.map(({ code }) => code);
    assert.deepEqual(['capped', 'parent', 'slowed'].map(problemsOf), [
      ['memory-limit'],
      ['memory-limit'],
      [],
    ]);
    const { events } = await tenure(guest, 'events -n 1000 --catalog a');
    assert.deepEqual(
      events
        .filter(({ type, details }) => type === 'limit' || details.cause)
        .map(({ type, runtimeId }) => `${type} ${runtimeId}`),
      ['limit guest.parent.main', 'limit guest.capped.main', 'exit guest.capped.main'],
    );
    await guest.until(`grep -q '"event":"failed".*capped.*memory limit' ${HOME}/'told 100%'`);

    const usage = `$(sed -n 's/usage_usec //p' ${slowed}/cpu.stat) $(date +%s%6N)`;
    const [used, at, usedLater, later] = (await guest.root(`echo ${usage}; sleep 5; echo ${usage}`)).split(
      /\s/,
    );
    const cores = (usedLater - used) / (later - at);
    assert.ok(cores > 0.05 && cores < 0.25, `two busy tasks used ${cores} cores`);
    for (const name of ['capped', 'slowed', 'parent']) {
      const { status, containment } = await tenure(guest, `agent retire ${name} --unpublish --catalog a`);
      assert.deepEqual([status, containment], ['removed', 'cgroup']);
    }
    assert.equal(await processes(guest, 'sleep 760.'), '');
  },
};
