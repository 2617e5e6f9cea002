import { plural } from '../../../base/text.js';
import { formatSize } from '../../../base/units.js';
import operation from '../../../operations/gc/apply.js';
import { defineCommand } from '../command.js';
import { type Cell, printTable, say, warn } from '../output.js';
import { gcReporter } from '../progress.js';

export default defineCommand(operation, {
  prepare: () => ({ onProgress: gcReporter() }),

  print({ removed, skipped, failed, reclaimedBytes, targetBytes, freeSpace, timings, errors }) {
    const rows = [
      ...removed.map(({ kind, path, bytes }): Cell[] => [
        { text: 'removed', colour: 'green' },
        kind,
        path,
        formatSize(bytes),
      ]),
      ...skipped.map(({ kind, path, code, reason }): Cell[] => ['skipped', kind, path, `${code}: ${reason}`]),
      ...failed.map(({ kind, path, reason }): Cell[] => [
        { text: 'failed', colour: 'red' },
        kind,
        path,
        reason,
      ]),
    ];
    if (rows.length > 0) printTable(['OUTCOME', 'KIND', 'PATH', 'DETAIL'], rows);
    const isShort = targetBytes !== null && reclaimedBytes < targetBytes;
    say(
      `reclaimed ${formatSize(reclaimedBytes)}`,
      isShort ? `, short of the target of ${formatSize(targetBytes)}` : '',
    );
    for (const { path, beforeBytes, afterBytes } of freeSpace)
      say(`free on ${path}: ${formatSize(beforeBytes)} before, ${formatSize(afterBytes)} after`);
    const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)}s`;
    say(
      `took ${seconds(timings.totalMs)}: ${seconds(timings.auditMs)} to audit, ${seconds(timings.checkMs)} to check again, ${seconds(timings.removeMs)} to remove`,
    );
    const unjudged = skipped.filter(({ code }) => code === 'unknown').length;
    if (unjudged > 0)
      warn(`${plural(unjudged, 'candidate')} could not be judged; see those skipped as unknown`);
    errors.forEach(warn);
  },
});
