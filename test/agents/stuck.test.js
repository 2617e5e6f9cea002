// stuck-after on the real programs.
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { PROGRAMS } from './support/rig.js';
import { blocked, done, launched, NEVER, tool } from './support/turns.js';

// Long enough that a loaded machine starts a tool's process within it.
const STUCK_AFTER = 'stuck-after "8s"';
const stucks = async (box) =>
  (await box.ok(['events'])).events.filter(({ details }) => details.kind === 'stuck').length;

const SERVERS = {
  claude: tool('Bash', { command: 'sh -c "sleep 900"', description: 'serve', run_in_background: true }),
  codex: tool('exec_command', { cmd: 'sleep 900', yield_time_ms: 250 }),
};

test.each(PROGRAMS)('%s: a silent command is work, and what an earlier turn left is not', async (program) => {
  const box = await launched(program, { isSupervised: true, nodes: [STUCK_AFTER, 'mcp #true'] });
  expect(await box.ask(SERVERS[program])).toMatchObject({ status: 'done' });
  expect(await box.ask('RUN sh -c "sleep 11"')).toMatchObject({ status: 'done' });
  expect(await stucks(box)).toBe(0);

  const hold = `HOLD ${box.path('go')}`;
  const stuck = await box.ask(hold);
  expect(stuck).toMatchObject(blocked('stuck'));
  expect(stuck.activity.dialog).toBeUndefined();
  await box.told('blocked', 'stuck');
  const queued = await box.enqueue('queued');
  box.write('go', '');
  await box.untilPrompted('queued');
  expect(await box.outcome(stuck.promptId)).toMatchObject(done(`echo ${hold}`));
  expect(await box.outcome(queued)).toMatchObject(done('echo queued'));
  expect(await stucks(box)).toBe(1);
});

test('claude: a turn whose background subagent hangs is stuck, and can be interrupted', async () => {
  const box = await launched('claude', { nodes: [STUCK_AFTER] });
  const stuck = await box.ask(tool('Agent', { description: 'help', prompt: NEVER, run_in_background: true }));
  expect(stuck).toMatchObject(blocked('stuck'));
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted', promptId: stuck.promptId });
  await until(async () => (await box.agent()).state !== 'blocked');
  await box.expectReady();
});
