import { listSome } from '../../../base/text.js';
import { formatDuration, formatSize } from '../../../base/units.js';
import operation, { type GenerationRow } from '../../../operations/plugins/list.js';
import { defineCommand } from '../command.js';
import { ageOf } from '../format.js';
import { type Cell, printTable, say, warn } from '../output.js';

function reclaimable({ reclaimableAt, leases }: GenerationRow, areLeasesKnown: boolean): Cell {
  if (reclaimableAt === null) return { text: 'no: current', colour: 'green' };
  const leftMs = Date.parse(reclaimableAt) - Date.now();
  if (leftMs > 0) return `in ${formatDuration(leftMs)}${leases.length > 0 ? ', if unused' : ''}`;
  return leases.length > 0 ? 'once unused' : areLeasesKnown ? 'now' : 'unknown';
}

export default defineCommand(operation, {
  print({ plugins, errors }) {
    const rows = plugins.flatMap(({ name, generations }) =>
      generations.map((row) => [
        name,
        row.generation,
        row.version ?? '-',
        formatSize(row.bytes),
        ageOf(row.installedAt),
        reclaimable(row, errors.length === 0),
        listSome(row.leases.map(({ runtimeId }) => runtimeId)) || '-',
      ]),
    );
    if (rows.length > 0)
      printTable(['PLUGIN', 'GENERATION', 'VERSION', 'SIZE', 'AGE', 'RECLAIMABLE', 'USED BY'], rows);
    else if (errors.length === 0) say('no plugins; to install one: tenure plugin install DIR --name NAME');
    errors.forEach(warn);
  },
});
