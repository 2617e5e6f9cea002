import { messageOf } from '../../base/errors.js';
import { Shortage } from '../../base/shortage.js';
import { whyNoRoomForProcesses } from '../../platform/headroom.js';

// The task, and the thread that waits for it. The rest is for whoever else forks meanwhile.
const PROCESSES_FOR_A_TERMINAL = 4;

/** Runs `open`, which spawns through node-pty. That aborts the keeper, with every terminal, if it cannot start a thread. */
export function withRoomForTerminal<T>(open: () => T): T {
  const noRoom = whyNoRoomForProcesses(PROCESSES_FOR_A_TERMINAL);
  if (noRoom) throw new Shortage(noRoom);
  try {
    return open();
  } catch (error) {
    // node-pty gives no error number. This call fails only if it gets no terminal or no process.
    if (!messageOf(error).includes('forkpty')) throw error;
    throw new Shortage(`no terminal can be opened (${messageOf(error)}); see: sysctl kernel.pty`);
  }
}
