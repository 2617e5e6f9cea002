import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { TenureFleet } from './supervisors.js';

// A supervisor or keeper saves its start-up cache after five seconds.
const CACHE_IS_SAVED_MS = 6000;

/** Uses a fresh installation once, so that it has the start-up cache that a user's first run leaves. */
export async function runFirstTime() {
  const fleet = new TenureFleet(2);
  fleet.declare('terminal', fleet.taskNode('echo ready; exec cat', 'pty'));
  await fleet.timeStart();
  await delay(CACHE_IS_SAVED_MS);
  for (const command of [fleet.listCommand, fleet.removeCommand('a0'), fleet.tenure('peek', 'terminal')])
    await fleet.time(command);
  fleet.starter.kill();
  await once(fleet.starter, 'exit');
  await fleet.destroy();
}
