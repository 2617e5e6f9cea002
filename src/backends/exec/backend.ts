import type { Backend } from '../backend.js';
import { judgeRecord } from '../judge.js';

export const execBackend: Backend = {
  kind: 'exec',
  keeperFile: 'exec-keeper.cjs',
  tasksPerKeeper: Infinity,
  // These tasks write straight to their logs, so losing the keeper costs them nothing.
  judge: judgeRecord,
};
