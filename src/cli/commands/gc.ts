import { plural } from '../../base/text.js';
import { formatSize } from '../../base/units.js';
import { commandFor } from '../../catalog/site.js';
import type { CandidateClass } from '../../reclaim/assess.js';
import { audit } from '../../reclaim/audit.js';
import { defineCommand } from '../command.js';
import { SCOPE_FLAGS, withScope } from '../gc-flags.js';
import { type Cell, type Colour, printTable, say, warn } from '../output.js';

const COLOURS: Record<CandidateClass, Colour> = {
  safe_now: 'green',
  safe_after_closeout: 'yellow',
  retain: 'dim',
  unknown: 'red',
};

export default defineCommand({
  summary: 'Show what could be reclaimed from the disk; "gc apply" removes it',
  flags: { ...SCOPE_FLAGS, output: { value: 'FILE', describe: 'Write the manifest here, for gc apply' } },

  run: (args) => withScope(args, (options) => audit({ ...options, output: args.text('output') })),

  print({ scope, candidates, totals, growth, errors, notes }, args) {
    const rows = candidates.map((one): Cell[] => [
      one.id,
      one.kind,
      { text: one.class, colour: COLOURS[one.class] },
      formatSize(one.bytes),
      one.path,
      one.reasons.join('; '),
    ]);
    if (rows.length === 0)
      say(errors.length === 0 ? 'nothing to reclaim' : 'nothing was found, but not everything could be seen');
    else {
      printTable(['ID', 'KIND', 'CLASS', 'SIZE', 'PATH', 'WHY'], rows);
      say();
      printTable(
        ['TOTAL', 'COUNT', 'SIZE'],
        Object.entries(totals).map(([name, { count, bytes }]) => [name, String(count), formatSize(bytes)]),
      );
    }
    if (growth.length > 0) {
      say();
      printTable(
        ['KEEPS GROWING', 'SIZE', 'HOW TO STOP IT'],
        growth.map(({ kind, bytes, advice }) => [kind, formatSize(bytes), advice]),
      );
    }
    if (totals.safe_now.count > 0) {
      const output = args.text('output');
      const kinds = new Set(candidates.flatMap((one) => (one.class === 'safe_now' ? one.kind : [])));
      const grace = args.list('grace').flatMap((time) => ['--grace', time]);
      const words = output === undefined ? ['--kind', ...kinds, ...grace] : ['--manifest', output];
      say();
      say(
        `Nothing was removed. To reclaim ${formatSize(totals.safe_now.bytes)}: ${commandFor(scope, 'gc', 'apply', ...words)}`,
      );
    } else if (rows.length > 0) {
      const isWaiting = candidates.some(({ graceEndsAt }) => graceEndsAt !== undefined);
      say();
      say(
        'Nothing can be reclaimed now; WHY says what keeps each.',
        isWaiting ? ' To wait less, give a shorter --grace.' : '',
      );
    }
    if (totals.unknown.count > 0)
      warn(`${plural(totals.unknown.count, 'candidate')} could not be judged; see the class unknown`);
    [...errors, ...notes].forEach(warn);
  },
});
