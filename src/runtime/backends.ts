import type { TaskKind } from '../spec/types.js';

/** What differs between the ways of running a task, beside its keeper's `Driver`. */
export interface Backend {
  kind: TaskKind;
  /** The built file that its keeper runs. */
  keeperFile: string;
  tasksPerKeeper: number;
}

export const BACKENDS: Record<TaskKind, Backend> = {
  // The limit bounds how many terminals one keeper's death hangs up.
  pty: { kind: 'pty', keeperFile: 'pty-keeper.cjs', tasksPerKeeper: 64 },
  exec: { kind: 'exec', keeperFile: 'exec-keeper.cjs', tasksPerKeeper: Infinity },
};
