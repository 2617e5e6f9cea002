// Each scene goes on from the one before, since a boot is slow.
import assert from 'node:assert/strict';
import { USER } from './image.js';

const HOME = `/home/${USER}`;
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The shell line that declares an agent. Its task works in the home folder, and reports its pid to NAME.pids. */
function declare(catalog, name, kind, script, ...nodes) {
  const argv = ['bash', '-c', `echo $$ >> ${name}.pids; ${script}`].map((word) =>
    JSON.stringify(word.replaceAll('$', () => '$$')),
  );
  const spec = `agent { workspace "~"; ${[...nodes, `${kind} main { argv ${argv.join(' ')} }`].join('; ')} }`;
  const seat = `${catalog}/agents/guest/${name}`;
  return `mkdir -p ${seat}; printf %s ${quote(spec)} > ${seat}/agent.kdl\n`;
}

const pidsOf = async (guest, name) => (await guest.root(`cat ${HOME}/${name}.pids`)).split('\n');
const started = (guest, name, count = 1) =>
  guest.until(`test "$(cat ${HOME}/${name}.pids | wc -l)" -ge ${count}`);
const processes = (guest, pattern) => guest.root(`pgrep -fx ${quote(pattern)} || true`);
const lives = async (guest, pid) => (await guest.root(`ps -o pid= -p ${pid} || true`)) !== '';
const tenure = async (guest, words, prefix = '') =>
  JSON.parse(await guest.login(`${prefix} tenure --json ${words} 2>/dev/null || true`));
const loggedOut = (guest) =>
  guest.until(
    `! loginctl list-sessions --no-legend | awk '{print $1}' | xargs -rn1 loginctl show-session | grep -Eq '^State=(active|online)'`,
  );

const SAVER =
  "trap 'sleep 3; echo saving && echo saved >> $0.saved; exit' TERM; while :; do sleep 1000 & wait; done";
const ROOT_JOBS = `sudo setsid -f sleep 7001; sudo sh -c 'nohup sleep 7002 >/dev/null 2>&1 &'; sudo su daemon -s /bin/sh -c 'setsid -f sleep 7003'`;

export const SCENES = {
  async 'without linger, tasks get scopes and last through a logout as plain processes would'(guest) {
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
    await guest.login('kill -KILL $(cat rooted.pids)');
    // Else the keeper may write the exit into the folder while it is being removed.
    await guest.until(`grep -q '"exit"' ${HOME}/a/.tenure/hosts/guest/journal.jsonl`);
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

  async 'with scopes off, what sudo started is a doubt'(guest) {
    await guest.login(
      `${declare('a', 'plain', 'exec', 'sudo setsid -f sleep 7101; exec sleep 7100')} TENURE_SCOPES=off tenure up --once --catalog a`,
    );
    await guest.until(`pgrep -fx 'sleep 7100'`);
    const retire = 'agent retire plain --unpublish --catalog a';
    assert.match((await tenure(guest, retire)).message, /sleep 7101/);
    const { status, containment } = await tenure(guest, `${retire} --accept-unproven`);
    assert.deepEqual([status, containment], ['removed', 'tag']);
    assert.notEqual(await processes(guest, 'sleep 7101'), '', 'the job that was accepted');
  },

  async 'under hidepid=2 a cgroup proves what a tag cannot; a killed su leaves no twin'(guest) {
    await guest.root('mount -o remount,hidepid=2 /proc');
    const script = `ssh-agent > /dev/null; exec sudo su daemon -s /bin/sh -c 'sleep 7200'`;
    await guest.login(
      `${declare('a', 'hidden', 'exec', script, 'stop-grace "1s"')} tenure up --once --catalog a`,
    );
    await guest.until(`pgrep -fx 'sleep 7200'`);
    const first = await processes(guest, 'sleep 7200');
    await guest.root('pkill -KILL -x su');
    await guest.until(`! ps -p $(cat ${HOME}/hidden.pids)`);
    await guest.login('tenure up --once --catalog a');
    await guest.until(`pgrep -fx 'sleep 7200' | grep -vx ${first}`);
    assert.equal(await lives(guest, first), false);
    assert.equal((await tenure(guest, 'agent retire hidden --unpublish --catalog a')).status, 'removed');
    assert.equal(await guest.root(`pgrep -x ssh-agent || pgrep -fx 'sleep 7200' || true`), '');
    assert.match(
      (await tenure(guest, 'agent unpublish guest.plain --catalog a --expect-sha256 ' + '0'.repeat(64)))
        .message,
      /hidepid=/,
    );
    await guest.root('mount -o remount,hidepid=0 /proc');
  },

  async 'the service installs, and its restart disturbs no task'(guest) {
    const hog =
      'until test -e grow; do sleep 1; done; rm grow; (echo 1000 > /proc/self/oom_score_adj; exec tail /dev/zero); echo $? > hog.end; exec sleep 7300';
    await guest.root(`loginctl enable-linger ${USER}`);
    await guest.login(
      declare('a', 'onpty', 'pty', SAVER.replace('$0', 'onpty'), 'stop-grace "30s"') +
        declare('a', 'onexec', 'exec', SAVER.replace('$0', 'onexec'), 'stop-grace "30s"') +
        declare('a', 'hog', 'exec', hog) +
        `tenure service install --catalog a --notify 'to="$HOME/told 100%"; cat >> "\${to}"'`,
    );
    for (const name of ['onpty', 'onexec', 'hog']) await started(guest, name);
    await guest.login('systemctl --user restart tenure');
    await guest.until(`journalctl _UID=1000 | grep -q 'adopted.*onpty'`);
    for (const name of ['onpty', 'onexec', 'hog']) assert.equal((await pidsOf(guest, name)).length, 1);
    const { containment, findings } = await tenure(guest, 'doctor --catalog a --require-supervisor');
    assert.deepEqual([containment, findings], ['cgroup', []]);
  },

  async 'under the service too, what sudo and su started is ended'(guest) {
    const spec = declare('a', 'served', 'pty', `${ROOT_JOBS}; exec sleep 7000`, 'stop-grace "1s"');
    await guest.login(spec);
    await guest.until(`test "$(pgrep -cfx 'sleep 700[0-3]')" = 4`);
    const { status, containment } = await tenure(guest, 'agent retire served --unpublish --catalog a');
    assert.deepEqual(
      [status, containment, await processes(guest, 'sleep 700[0-3]')],
      ['removed', 'cgroup', ''],
    );
  },

  async 'when the kernel kills a child for its memory, nothing else ends'(guest) {
    await guest.root(
      `echo 64M > /sys/fs/cgroup$(cut -d: -f3 /proc/$(cat ${HOME}/hog.pids)/cgroup)/memory.max; touch ${HOME}/grow`,
    );
    await guest.until(`pgrep -fx 'sleep 7300'`);
    assert.equal(await guest.root(`cat ${HOME}/hog.end`), '137');
    for (const name of ['onpty', 'onexec', 'hog'])
      assert.ok(await lives(guest, (await pidsOf(guest, name))[0]), name);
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
    const sliceOf = (name) =>
      guest.root(`dirname /sys/fs/cgroup$(cut -d: -f3 /proc/$(tail -n 1 ${HOME}/${name}.pids)/cgroup)`);
    const [capped, slowed] = [await sliceOf('capped'), await sliceOf('slowed')];
    assert.equal(await guest.root(`cd ${capped}; cat memory.max cpu.max`), '104857600\n200000 100000');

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

  async "with linger, tasks and keepers outlive a logout that kills the login's processes"(guest) {
    await guest.root(
      `echo KillUserProcesses=yes >> /etc/systemd/logind.conf; systemctl restart systemd-logind`,
    );
    await guest.login(`${declare('b', 'visitor', 'pty', 'exec sleep 7400')} tenure up --once --catalog b
      setsid -f sleep 7401 >/dev/null 2>&1; until pgrep -fx 'sleep 7401'; do :; done`);
    await guest.until(`! pgrep -fx 'sleep 7401'`);
    assert.equal((await tenure(guest, 'peek visitor --catalog b')).status, 'ok');
    assert.equal(await processes(guest, 'sleep 7400'), (await pidsOf(guest, 'visitor'))[0]);
  },

  async 'a clean reboot gives tasks the 3 s that they need to save, with the terminal still open'(guest) {
    const saver = `#!/bin/bash\necho $$ >> behind.pids; ${SAVER.replace('$0', 'behind')}\n`;
    const behind = 'agent { workspace "~"; stop-grace "30s"; pty main { command "cd . && ./saver" } }';
    const tells =
      'for name in INT TERM HUP; do trap "echo $name >> picky.got; exit 0" $name; done; touch picky.ready; while :; do sleep 1000 & wait; done';
    await guest.login(
      `printf %s ${quote(saver)} > saver; chmod +x saver
      mkdir a/agents/guest/behind; printf %s ${quote(behind)} > a/agents/guest/behind/agent.kdl
      ${declare('a', 'picky', 'pty', tells, 'stop-signal "SIGINT"', 'restart { on "failure" }')}`,
    );
    await started(guest, 'behind');
    await guest.until(`test -e ${HOME}/picky.ready && pgrep -P $(cat ${HOME}/behind.pids) -x sleep`);
    await guest.reboot();
    assert.equal(await guest.root(`cat ${HOME}/onpty.saved ${HOME}/onexec.saved`), 'saved\nsaved');
    assert.match(await guest.root(`cat ${HOME}/a/logs/guest.onpty.main.log`), /saving/);
    for (const name of ['onpty', 'onexec']) await started(guest, name, 2);
  },

  async 'at that reboot a program behind a shell saved too, and a task got its own stop-signal'(guest) {
    assert.equal(await guest.root(`cat ${HOME}/behind.saved ${HOME}/picky.got`), 'saved\nINT');
    // It exited with 0, but not by itself, so on "failure" does not keep it down.
    await started(guest, 'picky', 2);
  },

  async 'a publish outlasts a power cut'(guest) {
    await guest.login('systemctl --user disable --now tenure 2>&1; sync');
    const spec =
      'agent "fresh" { host "guest"; workspace "~"; exec main { command "echo $$ >> fresh.pids; exec sleep 7500" } }';
    await guest.login(`printf %s ${quote(spec)} | tenure agent publish --catalog c --spec - --expect-absent`);
    await guest.cutPower();
    await guest.boot();
    assert.equal(await guest.root(`cat ${HOME}/c/agents/guest/fresh/agent.kdl`), spec);
  },

  async 'the stamp of a first launch outlasts a power cut, and the task then starts once'(guest) {
    await guest.login('tenure up --once --catalog c');
    await guest.cutPower();
    await guest.boot();
    assert.match(await guest.root(`cat ${HOME}/c/.tenure/hosts/guest/stamp.json`), /"bootId"/);
    await guest.login('tenure up --once --catalog c');
    await guest.until(`pgrep -fx 'sleep 7500'`);
    assert.match(await processes(guest, 'sleep 7500'), /^\d+$/);
    assert.equal((await tenure(guest, 'agent retire fresh --unpublish --catalog c')).status, 'removed');
    assert.equal(await processes(guest, 'sleep 7500'), '');
  },
};
