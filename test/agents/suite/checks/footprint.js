// What must hold for every program, whatever it can do.
import { expect } from 'vitest';
import { commandOf, listeningPorts, processesOfHome } from '../../../support/processes.js';
import { expectExactUsage } from './conversations.js';
import { beginCommand } from './turns.js';

export const FOOTPRINT = {
  async "nothing is written into the repository or the user's settings, and no port is opened"(box) {
    await box.expectReady();
    for (const folder of ['repo', box.workspace])
      expect(
        (await box.sh('git status --short --ignored', { cwd: box.path(folder) })).replace(
          /^\?\? made-.*\n/gm,
          '',
        ),
      ).toBe('');
    expect(box.userSettings()).toEqual(box.settingsAtStart);
    const pids = processesOfHome(box.root);
    expect(pids).toContain((await box.task('pine')).runtime.pid);
    expect(pids.flatMap(listeningPorts).slice(box.setUp.ownPorts ?? 0)).toEqual([]);
    // This shows that the look would find one.
    expect(listeningPorts(process.pid)).toContain(Number(new URL(box.modelUrl).port));
    // On a busy machine, a program may take too long to print its version.
    const { findings } = await box.json(['doctor']);
    expect(findings.filter(({ message }) => !message.includes('--version did not end'))).toEqual([]);
    await box.ok(['validate', '--strict']);
  },

  async 'a one-shot call does its job once, and its tokens are counted'(box) {
    const argv = [box.program, ...box.setUp.oneShot('one job')].map((word) => JSON.stringify(word));
    box.declare('once', `workspace "${box.workspace}"`, `argv ${argv.join(' ')}`);
    const from = box.spent.length;
    await box.untilRow('dev3.once', ({ hold }) => hold?.code === 'finished');
    expect(box.prompts().filter((prompt) => prompt === 'one job')).toHaveLength(1);
    expect(await box.json(['transcript', 'once'])).not.toMatchObject({ status: 'ok', entries: [] });
    // These are not pine's.
    const spent = box.spent.splice(from);
    await expectExactUsage(box, 'once', spent);
  },

  async 'once it is removed in the middle of a command, nothing runs or calls the model'(box) {
    box.isUsedUp = true;
    await box.expectReady('MARK-kept');
    await expectExactUsage(box);
    await beginCommand(box, 'removed');
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect(await box.unpublish('pine')).toMatchObject({ status: 'removed' });
    const requests = box.requests.length;
    const left = () => processesOfHome(box.root).map(commandOf).filter(Boolean);
    expect(left().filter((command) => !/-keeper\.cjs|tenure\.cjs up\b/.test(command))).toEqual([]);

    box.write(`${box.workspace}/made-removed-go`, '');
    await box.supervisor.stop();
    await box.untilNoKeeper();
    expect([left(), box.made('removed-late'), box.requests.length]).toEqual([[], false, requests]);
    expect((await box.run(['transcript', 'pine'])).stdout).toContain('echo MARK-kept');
  },
};
