import { BUILD } from '../../base/build-info.js';
import type { Nomad } from '../nomad/http.js';
import { type Job, listJobs, purgeJob, registerJob } from '../nomad/scheduler.js';
import { deleteVariable, writeVariable } from '../nomad/variables.js';
import type { AgentRecord, Entry } from '../store/entry.js';
import type { AgentKey } from '../store/keys.js';
import { claimPath, jobId, parseJobId, removalPath } from '../store/names.js';
import { hasLeft, readEntry, readRemoval, updateEntry } from '../store/store.js';
import { defineJob, isAsWanted, type Wants } from './job.js';

/**
 * Makes an agent's jobs match its variable, and so finishes whatever a writer that was killed has left. Every writer
 * ends with this. Gives the agent as it is then, or undefined if it has no variable.
 */
export async function settle(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const registered = new Set<string>();
  for (;;) {
    // First: a job is registered only once the variable names it. If a later read does not, its time is over.
    const jobs = await jobsOf(nomad, busId);
    const entry = await readEntry(nomad, busId);
    if (!entry) {
      // An unpublish has overtaken this writer. Any other job may be all that is left of a live agent.
      for (const id of registered) await removeJob(nomad, id);
      return undefined;
    }
    const abandoned = await stillAbandoned(nomad, entry);
    // A new agent that has not got as far as being declared. If its publisher lives, that starts over.
    if (entry.record.isRemoved && entry.record.joining) await deleteVariable(nomad, entry.path, entry.index);
    else if (entry.record.isRemoved) await finishRemoval(nomad, entry, jobs);
    else if (!entry.key || needsRewrite(entry)) await updateEntry(nomad, entry, {});
    else if (abandoned.length < (entry.record.abandoned?.length ?? 0))
      await updateEntry(nomad, entry, { abandoned });
    else {
      const wanted = wantsOf(entry, entry.key, jobs);
      const kept = [
        ...wanted.map(({ id }) => id),
        ...abandoned.map(({ incarnation }) => jobId(busId, incarnation)),
      ];
      for (const { ID } of jobs) if (!kept.includes(ID)) await removeJob(nomad, ID);
      const unmet = wanted.filter(
        (wants) => !jobs.some((job) => job.ID === wants.id && isAsWanted(job, wants)),
      );
      if (unmet.length === 0) return entry;
      for (const wants of unmet) {
        const index = jobs.find(({ ID }) => ID === wants.id)?.JobModifyIndex ?? 0;
        if (await registerJob(nomad, await defineJob(nomad, wants), index)) registered.add(wants.id);
      }
    }
  }
}

async function jobsOf(nomad: Nomad, busId: string): Promise<Job[]> {
  return (await listJobs(nomad, jobId(busId, ''))).filter(({ ID }) => parseJobId(ID));
}

async function stillAbandoned(
  nomad: Nomad,
  { record: { abandoned = [] } }: Entry,
): Promise<NonNullable<AgentRecord['abandoned']>> {
  const left = await Promise.all(abandoned.map(({ incarnation }) => hasLeft(nomad, incarnation)));
  return abandoned.filter((_, index) => !left[index]);
}

/** To name the node that has claimed it or, while none has, to let nodes of this protocol do so. */
function needsRewrite({ record, node }: Entry): boolean {
  return record.node === null && (node !== null || record.protocol !== BUILD.clusterProtocol);
}

function wantsOf(
  { busId, record: { incarnation, next }, agent, node }: Entry,
  key: AgentKey,
  jobs: Job[],
): Wants[] {
  const limits = agent?.limits ?? {};
  const own = { id: jobId(busId, incarnation), limits, node, key };
  // An agent that has never run takes no room until it is to run.
  const needsJob = node !== null || agent?.desiredState === 'running' || jobs.some(({ ID }) => ID === own.id);
  return [
    ...(needsJob ? [own] : []),
    ...(next ? [{ id: jobId(busId, next.incarnation), limits, node: next.node, key }] : []),
  ];
}

async function removeJob(nomad: Nomad, id: string): Promise<void> {
  await deleteVariable(nomad, claimPath(parseJobId(id)?.incarnation ?? ''));
  await purgeJob(nomad, id);
}

/** The variable goes last, since it is what tells a repeat that this is left to do. */
async function finishRemoval(
  nomad: Nomad,
  { busId, path, index, record }: Entry,
  jobs: Job[],
): Promise<void> {
  for (const { ID } of jobs) await removeJob(nomad, ID);
  await writeVariable(nomad, removalPath(busId), {
    incarnation: record.incarnation,
    node: record.node?.name ?? '',
    ...(record.node && { nodeId: record.node.id }),
    ...(record.unproven && { unproven: JSON.stringify(record.unproven) }),
  });
  await deleteVariable(nomad, path, index);
}

/** The jobs of a name whose variable was deleted by hand. Their tasks may run on. */
export async function findOrphans(nomad: Nomad, busId: string): Promise<Job[]> {
  const jobs = await jobsOf(nomad, busId);
  if (jobs.length === 0 || (await readEntry(nomad, busId))) return [];
  const removal = await readRemoval(nomad, busId);
  // A publisher that was paused has registered this one after its unpublish.
  const late = jobs.filter(({ ID }) => removal && ID === jobId(busId, removal.incarnation));
  for (const { ID } of late) await removeJob(nomad, ID);
  return jobs.filter((job) => !late.includes(job));
}
