import { plural } from '../../../base/text.js';
import { formatSize } from '../../../base/units.js';
import type { ChangedFile } from '../../../operations/work/compare.js';
import operation, { type Diff } from '../../../operations/work/diff.js';
import { PatchLines } from '../../patch-lines.js';
import { defineCommand } from '../command.js';
import {
  type Cell,
  flushOutput,
  outputClosed,
  paintKeepingTabs,
  printTable,
  say,
  sayAside,
  warn,
  writeOut,
} from '../output.js';

function patchPrinter(): (bytes: Buffer) => void {
  if (!process.stdout.isTTY) return writeOut;
  const lines = new PatchLines();
  return (bytes) =>
    writeOut(
      lines
        .read(bytes)
        .map((line) => paintKeepingTabs(line) + (line.isWhole ? '\n' : ''))
        .join(''),
    );
}

function rowOf({ path, change, from, added, removed }: ChangedFile): Cell[] {
  const counts: Cell[] =
    added === null
      ? [change === 'repository' ? '' : 'binary', '']
      : [
          { text: added ? `+${added}` : '', colour: 'green' },
          { text: removed ? `-${removed}` : '', colour: 'red' },
        ];
  return [change, ...counts, from === null ? path : `${from} -> ${path}`];
}

function isTooLong({ patch, patchBytes, node }: Diff): boolean {
  return node !== undefined && patch === null && patchBytes !== null;
}

export default defineCommand(operation, {
  prepare({ json, cluster, omitBinary = process.stdout.isTTY === true }) {
    if (json) return {};
    if (cluster) return { omitBinary };
    const print = patchPrinter();
    return {
      omitBinary,
      async onPatch(bytes) {
        if (outputClosed.signal.aborted) return;
        print(bytes);
        await flushOutput();
      },
    };
  },

  print(result, { stat }) {
    const { busId, base, forkPoint, files, size, patch, patchBase64 } = result;
    const since = base ?? forkPoint.slice(0, 12);
    if (patch) patchPrinter()(patchBase64 ? Buffer.from(patchBase64, 'base64') : Buffer.from(patch));
    if (files.length === 0) sayAside(`${busId} has changed nothing since ${since}`);
    else if (stat) {
      printTable(null, files.map(rowOf));
      say(`${plural(size.files, 'file')}, +${size.added} -${size.removed} since ${since}`);
    } else
      for (const { path } of files.filter(({ change }) => change === 'repository'))
        warn(`${path} is a git repository of its own, and is not in the patch`);
    if (result.isRebasing)
      warn('a rebase is unfinished, so the commits that it has yet to repeat are missing');
    if (isTooLong(result))
      warn(
        `the patch has ${formatSize(result.patchBytes ?? 0)}, which is too much to fetch; use --stat, or run this on ${result.node}`,
      );
  },

  exitCode: (result) => (isTooLong(result) ? 1 : undefined),
});
