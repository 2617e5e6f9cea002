import fs from 'node:fs';
import { dirname } from 'node:path';
import { TenureError, tolerate } from '../base/errors.js';
import { shellCommand } from '../base/text.js';
import type { Declarations } from '../catalog/declarations.js';
import { canonicalSpecPath } from '../catalog/paths.js';
import { nameProblem } from '../spec/names.js';

export interface Seat {
  host: string;
  /** Where its `agent.kdl` is, or was. */
  path: string;
  exists: boolean;
  isFilled: boolean;
}

/** Every seat that could bear this bus id, the filled ones first, then the existing ones. */
export function possibleSeats(catalog: string, busId: string): Seat[] {
  const isThere = (path: string): boolean =>
    tolerate(['ENOENT', 'ENAMETOOLONG'], () => fs.lstatSync(path)) !== undefined;
  return [...busId.matchAll(/\./g)]
    .map(({ index }) => ({ host: busId.slice(0, index), identity: busId.slice(index + 1) }))
    .filter(({ host, identity }) => !nameProblem(host) && !nameProblem(identity))
    .map(({ host, identity }) => {
      const path = canonicalSpecPath(catalog, host, identity);
      return { host, path, exists: isThere(dirname(path)), isFilled: isThere(path) };
    })
    .sort((a, b) => Number(b.isFilled) - Number(a.isFilled) || Number(b.exists) - Number(a.exists));
}

/** Removing the seat's file would not remove an agent that is declared somewhere else. */
export function refuseOtherPlaces(
  declarations: Declarations,
  busId: string,
  seatPath: string | undefined,
): void {
  const other = declarations.byBusId.get(busId)?.find(({ file }) => file.path !== seatPath);
  if (!other) return;
  const { file, host, identity } = other;
  const canonical = canonicalSpecPath(declarations.site.catalog, host, identity);
  const move = `${shellCommand('mkdir', '-p', dirname(canonical))} && ${shellCommand('mv', file.path, canonical)}`;
  const remedy =
    seatPath !== undefined
      ? `as well as in ${seatPath}. Remove one of them`
      : file.nodes.length > 1
        ? `among other agents. Move its node into ${canonical}`
        : `and only a seat can be unpublished. To move it there: ${move}`;
  throw new TenureError('not-canonical', `${busId} is declared in ${file.path}, ${remedy}`);
}
