import { messageOf } from '../../base/errors.js';
import { log } from './keep-trying.js';
import { takeSelf } from './self.js';
import { serveCall } from './serve.js';
import { NodeSupervisor } from './supervise.js';

/** `tenure cluster-node supervise` is an agent's job, and `tenure cluster-node call` what a command runs inside it. */
export async function runOnNode(
  role: string | undefined,
  untilInterrupted: () => AbortSignal,
): Promise<number> {
  // Nomad's log collector may go away, and that must end no supervisor.
  process.stderr.on('error', () => undefined);
  try {
    const self = await takeSelf();
    return await (role === 'supervise' ? new NodeSupervisor(self).run(untilInterrupted()) : serveCall(self));
  } catch (error) {
    log(messageOf(error));
    return 1;
  }
}
