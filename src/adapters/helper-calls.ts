import fs from 'node:fs';
import type { Adapter } from './adapter.js';
import type { ToolCall } from './transcript-item.js';
import { TranscriptReader } from './transcript-reader.js';
import { TurnLog } from './turn-log.js';

const TAIL_BYTES = 1024 * 1024;
const MOST_HELPERS = 16;

/** The calls that may be waiting for an approval, in those of these subagents' transcripts that changed since then. */
export function undecidedCallsIn(
  format: Pick<Adapter, 'name' | 'readTranscriptLine'>,
  paths: string[],
  sinceMs: number,
): ToolCall[] {
  return paths
    .map((path) => ({ path, stats: fs.statSync(path) }))
    .filter(({ stats }) => stats.mtimeMs >= sinceMs)
    .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)
    .slice(-MOST_HELPERS)
    .flatMap(({ path, stats }) => {
      const log = new TurnLog();
      const offset = Math.max(0, stats.size - TAIL_BYTES);
      for (const item of new TranscriptReader(format, path, offset).newItems()) log.add(item);
      return [...log.undecided.values()];
    });
}
