import { describe, expect, test } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { PROGRAMS, running } from './support/rig.js';

describe.each(PROGRAMS)('%s', (program) => {
  const pidOf = async (box, name) => (await box.row(`dev3.${name}`)).runtime.pid;

  test('restart --when-idle waits for a turn, goes on with the others meanwhile, and leaves a blocked agent alone', async () => {
    const box = await running(program);
    for (const name of ['ash', 'elm']) await box.init(name);
    // The stand-in is then slow with its transcript, which the restart must wait for.
    box.env.WRITES_AFTER_MS = '500';
    await box.supervise();
    await box.answer('pine', 'MARK-pine');
    expect(await box.prompt('elm', 'ASK touch approved', '--wait')).toMatchObject({ status: 'blocked' });
    const hold = `HOLD ${box.path('go')}`;
    const turn = box.answer('ash', hold);
    await box.untilPrompted(hold);
    const [ash, elm] = [await pidOf(box, 'ash'), await pidOf(box, 'elm')];
    expect(await box.json(['restart', 'ash', '--when-idle', '--timeout', '300ms'])).toMatchObject({
      exit: 1,
      agents: [{ status: 'failed', code: 'timeout', signals: [] }],
    });

    const handle = box.start(['restart', '--all', '--when-idle']);
    await until(() => handle.stdout.includes('restarted dev3.pine') || handle.hasEnded);
    expect([handle.hasEnded, isAlive(ash)], handle.stdout).toEqual([false, true]);
    box.write('go', '');
    expect(await turn).toBe(`echo ${hold}`);
    expect(await handle.done).toMatchObject({
      code: 5,
      stdout: expect.stringMatching(/^blocked dev3.elm: .*touch approved[^]*\nrestarted dev3.ash /m),
    });
    expect([ash, elm].map(isAlive)).toEqual([false, true]);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-pine]');
  });

  test('under a stream of prompts it finds a pause, and cuts no turn short', async () => {
    const box = await running(program);
    await box.supervise();
    await box.answer('pine', 'first');
    const pid = await pidOf(box, 'pine');
    const sent = [];
    let handle = { hasEnded: false };
    const senders = ['a', 'b', 'c'].map(async (sender) => {
      for (let count = 0; !handle.hasEnded; count += 1) {
        const text = `${sender}${count}`;
        sent.push(text);
        expect(await box.answer('pine', text)).toBe(`echo ${text}`);
      }
    });
    await until(() => box.prompts().length > senders.length);
    handle = box.start(['restart', 'pine', '--when-idle', '--json']);
    await Promise.all(senders);
    expect(resultOf(await handle.done)).toMatchObject({ exit: 0, agents: [{ status: 'restarted' }] });
    expect([isAlive(pid), box.prompts().slice(1).sort()]).toEqual([false, sent.sort()]);
  });

  test("it leaves a person's unsent text alone", async () => {
    const box = await running(program);
    await box.answer('pine', 'first');
    await box.ok(['send', 'pine', 'half a thought']);
    await box.ok(['peek', 'pine', '--wait', 'half a thought']);
    expect(await box.json(['restart', 'pine', '--when-idle'])).toMatchObject({
      exit: 5,
      agents: [{ status: 'blocked', message: expect.stringContaining('unsent text'), signals: [] }],
    });
  });
});
