import { plural } from '../../../base/text.js';
import { formatSize } from '../../../base/units.js';
import { applyGc } from '../../../operations/gc/apply.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG } from '../flags.js';
import { SCOPE_FLAGS, withScope } from '../gc-flags.js';
import { type Cell, printTable, say, warn } from '../output.js';
import { usageError } from '../parse.js';

export default defineCommand({
  summary: 'Remove what is safe to reclaim, checking each thing again first',
  flags: {
    manifest: { value: 'FILE', describe: 'Remove the set that gc --output froze; - is standard input' },
    only: {
      value: 'ID...',
      describe: "Only these of the manifest's candidates, or these conversations",
      greedy: true,
    },
    ...SCOPE_FLAGS,
    target: { value: 'SIZE', describe: 'Stop once this much is reclaimed, such as 30GiB' },
    ...LOCK_FLAG,
  },

  run(args) {
    if (args.oneOf('manifest', 'kind') === undefined)
      throw usageError('gc apply', 'Say what to remove, with --manifest or --kind');
    for (const flag of ['grace', 'repo', 'root', 'max-depth'] as const) args.oneOf('manifest', flag);
    if (!args.list('kind').includes('conversation')) args.oneOf('kind', 'only');
    return withScope(args, (options) =>
      applyGc({
        ...options,
        manifest: args.text('manifest'),
        only: args.has('only') ? args.list('only') : undefined,
        targetBytes: args.sizeBytes('target'),
        lockTimeoutMs: args.durationMs('lock-timeout'),
      }),
    );
  },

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
