import fs from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { digestOnDisk, readSpecFile, refuseSymlinks, type SpecBytes } from '../../catalog/spec-file.js';
import { FencedOut } from '../../catalog/transaction.js';
import { judgeStamp } from '../../runtime/observe/stamp.js';
import { nameProblem } from '../../spec/names.js';
import type { Agent } from '../../spec/types.js';
import { refuseErrors } from './admission.js';

export interface Seat {
  host: string;
  /** Where its `agent.kdl` is, or was. */
  path: string;
  exists: boolean;
  isFilled: boolean;
}

/** Every seat that could bear this bus id, the filled ones first, then the existing ones. */
function possibleSeats(catalog: string, busId: string): Seat[] {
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

/** Without a seat, a host that has run here may still hold records or strays of the agent. */
export function findSeat(catalog: string, busId: string): Seat | undefined {
  return possibleSeats(catalog, busId).find(
    ({ exists, host }) => exists || judgeStamp({ catalog, host }).kind !== 'unstamped',
  );
}

/** Undefined if the seat holds no spec. Throws if another tool manages it. */
export function readSeat(catalog: string, { path }: Seat): SpecBytes | undefined {
  refuseSymlinks(catalog, path);
  return ifPresent(() => readSpecFile(path));
}

/** Differs after any save, even of the same bytes. */
export function lastSaveOf({ path }: Seat): bigint | undefined {
  return fs.lstatSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
}

/** Editors take no lock. If one has saved, the writer starts over, and then finds the conflict. */
export function requireUnchanged({ path }: Seat, sha256: string | null): void {
  if (digestOnDisk(path) !== sha256) throw new FencedOut();
}

/** Throws unless the seat's spec declares this agent alone, as retired, and no other file declares it. */
export function requireRetired(declarations: Declarations, busId: string, seat: Seat, sha256: string): Agent {
  const { path, host } = seat;
  refuseFailedReads(declarations.failedReads);
  requireUnchanged(seat, sha256);
  const file = declarations.files.find((found) => found.path === path);
  if (!file) throw new TenureError('invalid-spec', `${path} does not name its host; add host "${host}".`);
  refuseErrors(issuesOfSpec(path, file, busId));
  if (file.sha256 !== sha256) throw new FencedOut();
  const agent = file.nodes.length === 1 ? file.nodes[0]?.agent : undefined;
  if (agent?.busId !== busId || agent.host !== host) {
    const declared = file.nodes.map((node) => node.id?.busId).join(' and ');
    throw new TenureError(
      'invalid-spec',
      `${path} must declare ${busId} alone, but declares ${declared}. Give each agent its own seat.`,
    );
  }
  if (agent.desiredState !== 'retired')
    throw notRetired(agent, commandFor(declarations.site, 'agent', 'retire', busId, '--wait'));
  refuseOtherPlaces(declarations, busId, path);
  return agent;
}

export function notRetired({ busId, desiredState }: Agent, command: string): TenureError {
  return new TenureError(
    'not-retired',
    `${busId} is declared ${desiredState}, not retired. To retire it: ${command}`,
  );
}
