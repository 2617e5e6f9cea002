import { messageOf } from '../../base/errors.js';
import { log } from './log.js';
import { takeSelf } from './self.js';

/** `tenure cluster-node supervise` is an agent's job, and `tenure cluster-node call` what a command runs inside it. */
export async function runOnNode(
  role: string | undefined,
  untilInterrupted: () => AbortSignal,
): Promise<number> {
  // Nomad's log collector may go away, and that must end no supervisor.
  process.stderr.on('error', () => undefined);
  try {
    const self = await takeSelf();
    // Loaded only here, since every command for a cluster would otherwise start with them.
    if (role !== 'supervise') return await (await import('./serve.js')).serveCall(self);
    const { NodeSupervisor } = await import('./supervise.js');
    const { whenOrphaned } = await import('./predecessor.js');
    return await new NodeSupervisor(self).run(AbortSignal.any([untilInterrupted(), whenOrphaned()]));
  } catch (error) {
    log(messageOf(error));
    return 1;
  }
}
