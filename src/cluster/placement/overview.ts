import { messageOf, TenureError } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { shellCommand } from '../../base/text.js';
import type { Nomad } from '../nomad/http.js';
import { type Allocation, type Job, listAllocations, listBlocked, listJobs } from '../nomad/scheduler.js';
import { listVariables, readVariable } from '../nomad/variables.js';
import { type Entry, isSameVersion, toEntry } from '../store/entry.js';
import { clusterCommand } from '../store/lookup.js';
import { busIdOfPath, claimPath, CLAIMS_FOLDER, JOB_PREFIX, jobId, parseJobId } from '../store/names.js';
import { listEntries, readClaim } from '../store/store.js';
import { isAsWanted } from './job.js';
import {
  berthOf,
  isLive,
  lackOfRoom,
  liveAllocation,
  repairCommand,
  type Trouble,
  troubleOf,
} from './trouble.js';

export interface Notice extends Omit<Trouble, 'code'> {
  code: Trouble['code'] | 'moving' | 'unsettled' | 'orphaned' | 'broken';
}

export interface Standing {
  entry: Entry;
  isSupervised: boolean;
  notices: Notice[];
}

/** All that the servers know of the agents. It says nothing of what runs. */
export interface Overview {
  agents: Standing[];
  /** Names that have a damaged variable, or a job and no variable. */
  remnants: { busId: string; notice: Notice }[];
  /** By node id. Through any of them, a node answers for all its agents. */
  allocations: Map<string, Allocation[]>;
}

/** `known` are entries from an earlier read, which are not read again unless they have changed. */
export async function readOverview(nomad: Nomad, known: Entry[] = []): Promise<Overview> {
  // Jobs before variables, so that an agent that is published meanwhile is not taken for an orphan.
  const jobs = new Map((await listJobs(nomad, JOB_PREFIX)).map((job) => [job.ID, job]));
  const [{ entries, remnants }, allocations, blocked] = await Promise.all([
    readEntries(nomad, known),
    listAllocations(nomad),
    listBlocked(nomad),
  ]);
  const [byJob, byNode] = [new Map<string, Allocation[]>(), new Map<string, Allocation[]>()];
  for (const allocation of allocations.filter(({ JobID }) => parseJobId(JobID))) {
    addTo(byJob, allocation.JobID, allocation);
    if (isLive(allocation)) addTo(byNode, allocation.NodeID, allocation);
  }
  const blockedByJob = new Map(blocked.map((evaluation) => [evaluation.JobID, evaluation]));

  const standingOf = (entry: Entry): Standing => {
    const berth = berthOf(entry);
    const id = jobId(entry.busId, berth.incarnation);
    const job = jobs.get(id);
    const state = {
      isRegistered: !!job && !job.Stop,
      allocations: byJob.get(id) ?? [],
      blocked: blockedByJob.get(id),
    };
    const isSupervised = liveAllocation(state, berth) !== undefined;
    const notices: Notice[] = [];
    if (!isSupervised && (entry.node || entry.agent?.desiredState === 'running'))
      notices.push(troubleOf(entry, berth, state));
    else if (isSupervised && state.blocked) notices.push(lackOfRoom(id, state.blocked));
    return { entry, isSupervised, notices: [...notices, ...unfinishedOf(entry, job)] };
  };

  const named = new Set([...entries, ...remnants].map(({ busId }) => busId));
  for (const id of jobs.keys()) {
    const busId = parseJobId(id)?.busId;
    if (busId === undefined || named.has(busId)) continue;
    const message = `its variable is gone, but its job ${id} is not, and its tasks may run on; publish it again, then retire it`;
    remnants.push({
      busId,
      notice: { code: 'orphaned', message, fix: shellCommand('nomad', 'job', 'status', id) },
    });
  }
  for (const { busId, sha256 } of entries.filter(({ record }) => record.isRemoved)) {
    const fix = clusterCommand('agent', 'unpublish', busId, '--expect-sha256', sha256);
    remnants.push({
      busId,
      notice: { code: 'unsettled', message: 'it is unpublished, but its job may be left', fix },
    });
  }
  return {
    agents: entries.filter(({ record }) => !record.isRemoved).map(standingOf),
    remnants,
    allocations: byNode,
  };
}

function unfinishedOf(entry: Entry, job: Job | undefined): Notice[] {
  const { busId, record, agent, node, key } = entry;
  if (record.next) {
    const fix = clusterCommand('agent', 'move', busId, '--to', record.next.node.name);
    return [{ code: 'moving', message: `its move to ${record.next.node.name} has not finished`, fix }];
  }
  if (!key) {
    const message = 'its spec and mail are not sealed yet, so every supervisor can read them';
    return [{ code: 'unsettled', message, fix: repairCommand(entry) }];
  }
  if (!job || job.Stop || isAsWanted(job, { id: job.ID, limits: agent?.limits ?? {}, node, key })) return [];
  return [
    {
      code: 'unsettled',
      message: 'its job does not have its node, its limits or its key yet',
      fix: repairCommand(entry),
    },
  ];
}

export async function readEntries(
  nomad: Nomad,
  known: Entry[] = [],
): Promise<Pick<Overview, 'remnants'> & { entries: Entry[] }> {
  const earlier = new Map(known.map((entry) => [entry.path, entry]));
  const remnants: Overview['remnants'] = [];
  const read = (await listEntries(nomad)).map(
    async ({ Path: path, ModifyIndex: index, ModifyTime: time }) => {
      const before = earlier.get(path);
      if (before && isSameVersion(before, { index, time })) return before;
      const variable = await readVariable(nomad, path);
      try {
        return variable && (await toEntry(nomad, variable));
      } catch (error) {
        if (!(error instanceof TenureError) || !['io', 'unsupported-version'].includes(error.code))
          throw error;
        const notice = {
          code: 'broken',
          message: messageOf(error),
          fix: shellCommand('nomad', 'var', 'get', path),
        } as const;
        return void remnants.push({ busId: busIdOfPath(path), notice });
      }
    },
  );
  const entries = (await Promise.all(read)).filter((entry) => entry !== undefined);
  const claimed = new Set((await listVariables(nomad, CLAIMS_FOLDER)).listed.map(({ Path }) => Path));
  const withClaims = entries.map(async (entry) => {
    const { incarnation } = entry.record;
    return entry.node || !claimed.has(claimPath(incarnation))
      ? entry
      : { ...entry, node: await readClaim(nomad, incarnation) };
  });
  return { entries: await Promise.all(withClaims), remnants };
}
