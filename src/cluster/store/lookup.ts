import { TenureError } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import { checkName, matchAgent } from '../../catalog/names.js';
import { agentId } from '../../spec/place.js';
import type { Nomad } from '../nomad/http.js';
import { listVariables } from '../nomad/variables.js';
import type { Address, Entry } from './entry.js';
import { busIdOfPath, REMOVALS_FOLDER } from './names.js';
import { listBusIds, readAddress, readDeclared, readRemoval, type Removal } from './store.js';

export function clusterCommand(...words: string[]): string {
  return shellCommand('tenure', '--cluster', ...words);
}

export function notFound(name: string): TenureError {
  return new TenureError(
    'not-found',
    `The cluster has no agent ${name}. To list them: ${clusterCommand('ls')}`,
  );
}

/** An agent by its bus id or identity or, with `orTask`, by a name of one of its tasks. */
export async function findEntry(nomad: Nomad, name: string, orTask = false): Promise<Entry | undefined> {
  checkName(name);
  const exact = name.includes('.') ? await readDeclared(nomad, name) : undefined;
  if (exact) return orTask ? refuseTwins(nomad, name, exact) : exact;

  const mayBeMeant = (busId: string): boolean =>
    endingsOf(busId).some((ending) => name === ending || (orTask && name.startsWith(`${ending}.`)));
  const read = (await listBusIds(nomad)).filter(mayBeMeant).map((busId) => readDeclared(nomad, busId));
  const entries = (await Promise.all(read)).filter((entry) => entry !== undefined);
  const id = matchAgent(
    name,
    entries.map(({ record }) => agentId(record.host, record.identity)),
  );
  if (id || !orTask) return entries.find(({ busId }) => busId === id?.busId);

  const owners = entries.filter((entry) => taskNamesOf(entry).includes(name));
  // A task that the spec has dropped may still have a log.
  const found = owners.length > 0 ? owners : entries.filter(({ busId }) => name.startsWith(`${busId}.`));
  if (found.length <= 1) return found[0];
  throw new TenureError(
    'ambiguous',
    `${name} could be a task of ${found.map(({ busId }) => busId).join(' or ')}.`,
  );
}

/** Two publishers at one moment can give `a.b` a task `c` and declare `a.b.c`. Neither then gets what is meant for the other. */
async function refuseTwins(nomad: Nomad, name: string, named: Entry): Promise<Entry> {
  const runs = (entry: Entry | undefined): boolean =>
    entry?.agent?.tasks.some(({ runtimeId }) => runtimeId === name) ?? false;
  const shorter = [...name.matchAll(/\./g)].slice(1).map(({ index }) => name.slice(0, index));
  for (const busId of runs(named) ? shorter : [])
    if (runs(await readDeclared(nomad, busId)))
      throw new TenureError(
        'ambiguous',
        `${name} is a runtime id of both ${busId} and ${name}; rename one of the two.`,
      );
  return named;
}

/** The same for a supervisor, by a bus id or an identity. */
export async function findAddress(nomad: Nomad, name: string): Promise<Address | undefined> {
  checkName(name);
  const exact = name.includes('.') ? await readAddress(nomad, name) : undefined;
  if (exact) return exact;
  const busIds = (await listBusIds(nomad)).filter((busId) => endingsOf(busId).includes(name));
  const addresses = (await Promise.all(busIds.map((busId) => readAddress(nomad, busId)))).flatMap(
    (one) => one ?? [],
  );
  const id = matchAgent(
    name,
    addresses.map(({ host, identity }) => agentId(host, identity)),
  );
  return addresses.find(({ host, identity }) => host === id?.host && identity === id.identity);
}

/** The bus ids of the agents, and of those that have been unpublished. */
export async function listEveryName(nomad: Nomad): Promise<string[]> {
  const removed = (await listVariables(nomad, REMOVALS_FOLDER)).listed.map(({ Path }) => busIdOfPath(Path));
  return [...new Set([...removed, ...(await listBusIds(nomad))])];
}

/** The bus id of an agent that has been unpublished, or nearly, by that or its identity. */
export async function findFormer(nomad: Nomad, name: string): Promise<string | undefined> {
  const busIds = await listEveryName(nomad);
  const found = busIds.includes(name) ? [name] : busIds.filter((busId) => busId.endsWith(`.${name}`));
  if (found.length <= 1) return found[0];
  throw new TenureError('ambiguous', `${name} could be ${found.join(' or ')}. Use the bus id.`);
}

export async function requireEntry(nomad: Nomad, name: string, orTask = false): Promise<Entry> {
  const entry = await findEntry(nomad, name, orTask);
  if (entry) return entry;
  throw orTask ? notFound(`or task ${name}`) : notFound(name);
}

/** Each agent that the names lead to, in their order, with the names that lead to it. */
export async function groupByAgent(
  nomad: Nomad,
  names: readonly string[],
): Promise<{ entry: Entry; names: string[] }[]> {
  const groups = new Map<string, { entry: Entry; names: string[] }>();
  for (const name of names) {
    const entry = await requireEntry(nomad, name, true);
    groups.set(entry.busId, { entry, names: [...(groups.get(entry.busId)?.names ?? []), name] });
  }
  return [...groups.values()];
}

/** The whole id, and what follows each of its dots. Only the variable says where its host ends and its identity begins. */
function endingsOf(busId: string): string[] {
  return [busId, ...[...busId.matchAll(/\./g)].map(({ index }) => busId.slice(index + 1))];
}

function taskNamesOf({ agent }: Entry): string[] {
  return (agent?.tasks ?? []).flatMap(({ runtimeId, name }) => [
    runtimeId,
    `${agent?.busId}.${name}`,
    `${agent?.identity}.${name}`,
  ]);
}

export interface Former {
  busId: string;
  removal: Removal;
}

/** An unpublished agent that has had a node, for a name that no declared one has. */
export async function findLeftOnNode(nomad: Nomad, name: string): Promise<Former | undefined> {
  const busId = await findFormer(nomad, name);
  const removal = busId === undefined ? undefined : await readRemoval(nomad, busId);
  return busId !== undefined && removal?.node ? { busId, removal } : undefined;
}
