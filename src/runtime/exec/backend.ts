import type { Backend } from '../backend.js';
import { judgeRecord } from '../judge.js';

export const execBackend: Backend = {
  kind: 'exec',
  keeperFile: 'exec-keeper.cjs',
  tasksPerKeeper: Infinity,
  // These tasks outlive their keeper, and the next one reads their pipes.
  judge: judgeRecord,
};
