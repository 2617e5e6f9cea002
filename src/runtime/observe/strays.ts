import type { Site } from '../../catalog/paths.js';
import { findMembers } from '../../platform/members.js';
import type { ProcessTable } from '../../platform/table.js';
import { unjudged } from '../judge.js';
import { readRecords, type RecordListing } from '../record-store.js';
import type { LaunchRecord } from '../record.js';
import type { Stopper } from '../stopper.js';
import type { AgentIndex } from './agent-index.js';
import type { ObservedAgent } from './observation.js';
import type { Ownership } from './ownership.js';

interface Facts {
  index: AgentIndex;
  ownership: Ownership;
  table: ProcessTable;
  listing: RecordListing;
  stopper: Stopper | undefined;
}

/** Gives each agent the processes that have its tag or mark and no record. */
export function placeUnrecorded(site: Site, { index, ownership, table, listing, stopper }: Facts): void {
  const recorded = new Set(listing.records.map(({ tag }) => tag));
  for (const { tag, mark, path, error } of table.unclearScopes) {
    const agent = recorded.has(tag) ? undefined : index.agentOfTag(tag, mark);
    if (agent) agent.blindness = error ?? `${path} is not empty, though it lists no process`;
  }
  const alive = [...new Set([...table.byTag.keys(), ...(stopper?.tags ?? [])])].flatMap((tag) => {
    if (recorded.has(tag)) return [];
    const mark = table.byTag.get(tag)?.find((entry) => entry.mark)?.mark;
    // Once a stop has ended the marked ones, only the stopper knows whose the rest are.
    const agent = index.agentOfTag(tag, mark) ?? index.agents.get(stopper?.agentOf(tag) ?? '');
    const members = agent ? findMembers(table, tag, stopper?.remembered(tag) ?? []) : [];
    if (agent && members.length === 0 && table.complete) stopper?.forget(tag);
    return agent && members.length > 0 ? { agent, tag, members } : [];
  });
  if (alive.length === 0) return;

  // A tag may only have been claimed since the records were read, so they are read again.
  const reread = (runtimeIds?: Iterable<string>): Map<string, LaunchRecord> =>
    new Map(readRecords(site, runtimeIds).records.map((record) => [record.tag, record]));
  const declared = reread(index.declarers.keys());
  const records = alive.every(({ tag }) => declared.has(tag)) ? declared : reread();
  for (const { agent, tag, members } of alive) {
    const record = records.get(tag);
    const whose = record || stopper?.agentOf(tag) ? 'ours' : ownership.ofUnrecorded(agent.busId, tag);
    if (record) agent.launches.push(ownership.unlessCopied(unjudged(record, table)));
    else if (whose === 'ours') agent.strays.push({ tag, members });
    else if (whose === 'doubtful') agent.suspects.push(...members);
  }
}

export function describeSuspects({ suspects }: ObservedAgent): string | null {
  if (suspects.length === 0) return null;
  const pids = suspects.map(({ pid }) => pid).join(', ');
  return `pid ${pids} may be this agent's, or that of another catalog with the same path; end it if it is this one's`;
}
