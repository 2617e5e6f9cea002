// The scenes that `--short` leaves out. They go on from those of scenes.js, whose service is still running.
import assert from 'node:assert/strict';
import { cgroupOf, declare, HOME, lives, pidsOf, processes, quote, SAVER, started, tenure } from './steps.js';

export const MORE_SCENES = {
  async 'with scopes off, what sudo started is a doubt'(guest) {
    await guest.login(
      `${declare('d', 'plain', 'exec', 'sudo setsid -f sleep 7101; exec sleep 7100')} TENURE_SCOPES=off tenure up --once --catalog d`,
    );
    await guest.until(`pgrep -fx 'sleep 7100'`);
    const retire = 'agent retire plain --unpublish --catalog d';
    assert.match((await tenure(guest, retire)).message, /sleep 7101/);
    const { status, containment } = await tenure(guest, `${retire} --accept-unproven`);
    assert.deepEqual([status, containment], ['removed', 'tag']);
    assert.notEqual(await processes(guest, 'sleep 7101'), '', 'the job that was accepted');
  },

  async 'under hidepid=2 a cgroup proves what a tag cannot; a killed su leaves no twin'(guest) {
    await guest.root('mount -o remount,hidepid=2 /proc');
    const script = `ssh-agent > /dev/null; exec sudo su daemon -s /bin/sh -c 'sleep 7200'`;
    await guest.login(
      `${declare('d', 'hidden', 'exec', script, 'stop-grace "1s"')} tenure up --once --catalog d`,
    );
    await guest.until(`pgrep -fx 'sleep 7200'`);
    const first = await processes(guest, 'sleep 7200');
    await guest.root('pkill -KILL -x su');
    await guest.until(`! ps -p $(cat ${HOME}/hidden.pids)`);
    await guest.login('tenure up --once --catalog d');
    await guest.until(`pgrep -fx 'sleep 7200' | grep -vx ${first}`);
    assert.equal(await lives(guest, first), false);
    assert.equal((await tenure(guest, 'agent retire hidden --unpublish --catalog d')).status, 'removed');
    assert.equal(await guest.root(`pgrep -x ssh-agent || pgrep -fx 'sleep 7200' || true`), '');
    assert.match(
      (await tenure(guest, 'agent unpublish guest.plain --catalog d --expect-sha256 ' + '0'.repeat(64)))
        .message,
      /hidepid=/,
    );
    await guest.root('mount -o remount,hidepid=0 /proc');
  },

  async 'when the kernel kills a child for its memory, nothing else ends'(guest) {
    const scope = await cgroupOf(guest, (await pidsOf(guest, 'hog'))[0]);
    await guest.root(`echo 64M > ${scope}/memory.max; touch ${HOME}/grow`);
    await guest.until(`pgrep -fx 'sleep 7300'`);
    assert.equal(await guest.root(`cat ${HOME}/hog.end`), '137');
    for (const name of ['onpty', 'onexec', 'hog'])
      assert.ok(await lives(guest, (await pidsOf(guest, name))[0]), name);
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
