import { expect } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { mounts, testWith } from '../support/programs.js';
import { KINDS, resultOf, sandbox, sha256, spec, task } from '../support/sandbox.js';
import { RETIRED } from '../support/scenes.js';

testWith(mounts('-rm'))(
  'on a full disk tasks live on, publish fails whole, and retire still stops',
  async () => {
    const box = sandbox();
    const holder = box.spawn('unshare', [
      '-rm',
      'sh',
      '-ec',
      'mount -t tmpfs -o size=1m,nr_inodes=200 tmpfs catalog; echo ready; exec sleep 600',
    ]);
    await until(() => holder.stdout);
    const inside = (script) =>
      box.spawn('nsenter', ['-t', holder.pid, '-U', '-m', '-w', '--preserve-credentials', 'sh', '-c', script])
        .done;

    const chatty = (kind) =>
      task(
        kind,
        kind,
        `echo $$ >> ${box.path(`${kind}.pids`)}; while :; do seq 1000; echo >> ${box.path(`${kind}.beats`)}; sleep 0.05; done`,
      );
    const retired = spec('pine', ...KINDS.map(chatty), RETIRED);
    box.write('running.kdl', spec('pine', ...KINDS.map(chatty)));
    box.write('retired.kdl', retired);
    const seat = 'catalog/agents/dev3/pine';
    expect(
      (
        await inside(
          `tenure agent publish --spec running.kdl --expect-absent && tenure up --once && cp retired.kdl ${seat}/agent.kdl`,
        )
      ).code,
    ).toBe(0);
    const pids = await Promise.all(KINDS.map((kind) => until(() => Number(box.read(`${kind}.pids`)))));

    // Padding each record to the end of its page makes appends to it fail too.
    await inside(
      'for record in catalog/.tenure/hosts/dev3/tasks/*/*; do truncate -s 4096 $record; done; cat /dev/zero > catalog/filler',
    );
    const beats = () => KINDS.map((kind) => box.read(`${kind}.beats`)?.length ?? 0);
    const before = beats();
    await until(() => beats().every((count, index) => count > before[index] + 3));
    expect(pids.map(isAlive)).toEqual([true, true]);

    const swap = `tenure agent publish --spec running.kdl --expect-sha256 ${sha256(retired)} --json`;
    expect(resultOf(await inside(swap))).toMatchObject({
      exit: 1,
      code: 'io',
      message: expect.stringContaining('ENOSPC'),
    });
    expect((await inside(`cat ${seat}/agent.kdl`)).stdout).toBe(retired);
    expect(resultOf(await inside('tenure agent retire pine --wait --json'))).toMatchObject({
      status: 'retirement-complete',
    });
    expect(pids.map(isAlive)).toEqual([false, false]);
    expect(resultOf(await inside(`rm catalog/filler; ${swap}`))).toMatchObject({ status: 'published' });
  },
);
