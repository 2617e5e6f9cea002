import { plural } from '../../../base/text.js';
import { formatSize } from '../../../base/units.js';
import { commandFor, forShell } from '../../../catalog/site.js';
import type { CandidateClass } from '../../../operations/gc/assess.js';
import operation from '../../../operations/gc/audit.js';
import type { GcManifest } from '../../../operations/gc/manifest.js';
import { scopeWords } from '../../../operations/gc/scope.js';
import { type Arguments, defineCommand } from '../command.js';
import { type Cell, type Colour, printTable, say, warn } from '../output.js';
import { gcReporter } from '../progress.js';

const COLOURS: Record<CandidateClass, Colour> = {
  safe_now: 'green',
  safe_after_closeout: 'yellow',
  retain: 'dim',
  unknown: 'red',
};

export default defineCommand(operation, {
  prepare: () => ({ onProgress: gcReporter() }),

  print(manifest, args) {
    const { candidates, totals, volumes, growth, errors, notes } = manifest;
    const rows = candidates.map((one): Cell[] => [
      one.id,
      one.kind,
      { text: one.class, colour: COLOURS[one.class] },
      formatSize(one.bytes),
      one.path,
      one.reasons.join('; '),
    ]);
    if (rows.length > 0) {
      printTable(['ID', 'KIND', 'CLASS', 'SIZE', 'PATH', 'WHY'], rows);
      say();
      printTable(
        ['TOTAL', 'COUNT', 'SIZE'],
        Object.entries(totals).map(([name, { count, bytes }]) => [name, String(count), formatSize(bytes)]),
      );
      say();
      printTable(
        ['VOLUME', 'SIZE', 'FREE', 'SAFE NOW'],
        volumes.map(({ path, totalBytes, freeBytes, safeBytes }) => [
          path,
          ...[totalBytes, freeBytes, safeBytes].map((bytes) => formatSize(bytes)),
        ]),
      );
      say();
    } else if (manifest.leftOut.length === 0)
      say(errors.length === 0 ? 'nothing to reclaim' : 'nothing was found, but not everything could be seen');
    sayTarget(manifest);
    if (rows.length > 0) sayNextStep(manifest, args);
    if (totals.unknown.count > 0)
      warn(`${plural(totals.unknown.count, 'candidate')} could not be judged; see the class unknown`);
    [...errors, ...notes].forEach(warn);
    if (growth.length > 0) {
      say();
      printTable(
        ['KEEPS GROWING', 'SIZE', 'HOW TO STOP IT'],
        growth.map(({ kind, bytes, advice }) => [kind, formatSize(bytes), advice]),
      );
    }
  },
});

function sayTarget({ targetBytes, totals, leftOut }: GcManifest): void {
  if (targetBytes === null) return;
  const verdict = totals.safe_now.bytes >= targetBytes ? 'is met' : 'is not met';
  const rest = leftOut.map(({ kind, count }) => `${count} ${kind}`).join(', ');
  say(
    `The target of ${formatSize(targetBytes)} ${verdict}. Left out, and not measured: ${rest || 'nothing'}.`,
  );
}

function sayNextStep(
  { scope, candidates }: GcManifest,
  { askRegistry, acceptUnproven, output, typed, shellVariables }: Arguments<typeof operation.input>,
): void {
  const { graceMs: grace, targetBytes: target } = typed;
  const consents = [askRegistry ? '--ask-registry' : [], acceptUnproven ? '--accept-unproven' : []].flat();
  const safe = candidates.filter((one) => one.class === 'safe_now');
  const offered = safe.filter(({ kind }) => kind !== 'conversation');
  const applyCommand = (kinds: string[], ...more: string[]): string => {
    const reach = scopeWords({
      ...(kinds.includes('worktree') && { repos: scope.repos }),
      ...(kinds.includes('generated-artifact') && { roots: scope.roots, maxDepth: scope.maxDepth }),
    });
    const limits = [...(grace ? ['--grace', grace] : []), ...(target ? ['--target', target] : [])];
    const words = output === undefined ? ['--kind', ...kinds, ...reach, ...limits] : ['--manifest', output];
    return commandFor(forShell(scope, shellVariables), 'gc', 'apply', ...words, ...consents, ...more);
  };
  if (offered.length > 0) {
    const size = formatSize(offered.reduce((sum, { bytes }) => sum + bytes, 0));
    say(
      `Nothing was removed. To reclaim ${size}: ${applyCommand([...new Set(offered.map(({ kind }) => kind))])}`,
    );
  }
  if (safe.length > offered.length)
    say(`To delete a conversation for good: ${applyCommand(['conversation'], '--only', 'ID')}`);
  if (safe.length > 0) return;
  const isWaiting = candidates.some(({ graceEndsAt }) => graceEndsAt !== undefined);
  say(
    'Nothing can be reclaimed now; WHY says what keeps each.',
    isWaiting ? ' To wait less, give a shorter --grace.' : '',
  );
}
