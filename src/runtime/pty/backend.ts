import type { Backend } from '../backend.js';
import { judgeRecord } from '../judge.js';

export const ptyBackend: Backend = {
  kind: 'pty',
  keeperFile: 'pty-keeper.cjs',
  // Bounds how many terminals one keeper's death hangs up.
  tasksPerKeeper: 64,
  judge(record, table, remembered) {
    const launch = judgeRecord(record, table, remembered);
    return { ...launch, hasLostTerminal: launch.state === 'running' && launch.keeper === 'gone' };
  },
};
