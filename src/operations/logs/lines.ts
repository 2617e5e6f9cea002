import { pollUntil } from '../../base/follow.js';
import { logPath } from '../../catalog/paths.js';
import { type TimedLine, TimedReader } from './timed-reader.js';

// A prompt, or a line of dots, has no end for a long time.
const UNFINISHED_LINE_WAITS_MS = 1000;

export interface TaskLine extends TimedLine {
  runtimeId: string;
}

export interface LineChoice {
  /** The last so many of each task. Starts and exits do not count. */
  count: number;
  sinceMs: number | undefined;
  withEvents: boolean;
}

/** Gives the chosen lines of several logs in the order of their times, and then, while following, the new ones. */
export async function readLines(
  catalog: string,
  runtimeIds: string[],
  { count, sinceMs, withEvents }: LineChoice,
  followUntil: AbortSignal | undefined,
  onLines: (lines: TaskLine[]) => Promise<void>,
): Promise<void> {
  const tasks = runtimeIds.map((runtimeId) => ({
    runtimeId,
    reader: new TimedReader(logPath(catalog, runtimeId)),
    grewAtMs: performance.now(),
  }));
  const isWanted = ({ atMs, byMs = Infinity, isEvent }: TimedLine): boolean =>
    (withEvents || !isEvent) && (sinceMs === undefined || (atMs ?? byMs) >= sinceMs);

  const deliver = (most: number, isLast: boolean): Promise<void> => {
    const lines = tasks.flatMap((task) => {
      const { runtimeId, reader } = task;
      const kept = new LastLines(most);
      let sortKey = 0;
      // A clock that was set back must not reorder one task's lines.
      const add = (line: TimedLine): void => {
        task.grewAtMs = performance.now();
        sortKey = Math.max(sortKey, line.atMs ?? 0);
        if (isWanted(line)) kept.add({ ...line, runtimeId, sortKey });
      };
      for (const line of reader.readNew()) add(line);
      if (!reader.hasUnfinishedLine) task.grewAtMs = performance.now();
      if (isLast || performance.now() - task.grewAtMs > UNFINISHED_LINE_WAITS_MS)
        for (const line of reader.flush()) add(line);
      return kept.take();
    });
    return onLines(lines.sort((a, b) => a.sortKey - b.sortKey));
  };

  try {
    await deliver(count, !followUntil);
    if (followUntil) await pollUntil(followUntil, () => deliver(Infinity, followUntil.aborted));
  } finally {
    for (const { reader } of tasks) reader.close();
  }
}

type SortableLine = TaskLine & { sortKey: number };

/** The last so many lines of output, and the events among and just before them. */
class LastLines {
  private lines: SortableLine[] = [];
  private outputLines = 0;

  constructor(private readonly most: number) {}

  add(line: SortableLine): void {
    this.lines.push(line);
    if (!line.isEvent) this.outputLines += 1;
    if (this.outputLines > 2 * this.most + 1000) this.take();
  }

  take(): SortableLine[] {
    let start = 0;
    for (; this.outputLines > this.most; start += 1) if (!this.lines[start]?.isEvent) this.outputLines -= 1;
    return (this.lines = this.most === 0 ? [] : this.lines.slice(start));
  }
}
