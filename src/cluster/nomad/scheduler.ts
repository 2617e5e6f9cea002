import * as v from 'valibot';
import type { Nomad } from './http.js';

/* Jobs, allocations, evaluations and nodes, as far as tenure reads them. */

const COUNTS = v.nullish(v.record(v.string(), v.number()));

const JOB = v.object({
  ID: v.string(),
  Name: v.string(),
  JobModifyIndex: v.number(),
  Stop: v.boolean(),
  Meta: v.nullish(v.record(v.string(), v.string())),
});

const ALLOCATION = v.object({
  ID: v.string(),
  JobID: v.string(),
  NodeID: v.string(),
  NodeName: v.string(),
  ClientStatus: v.string(),
  DesiredStatus: v.string(),
  CreateIndex: v.number(),
  TaskStates: v.nullish(
    v.record(
      v.string(),
      v.object({
        Events: v.nullish(
          v.array(v.object({ Type: v.string(), DisplayMessage: v.string(), ExitCode: v.number() })),
        ),
      }),
    ),
  ),
});

const METRICS = v.object({ ConstraintFiltered: COUNTS, DimensionExhausted: COUNTS });
const EVALUATION = v.object({
  JobID: v.string(),
  Status: v.string(),
  TriggeredBy: v.string(),
  FailedTGAllocs: v.nullish(v.record(v.string(), METRICS)),
});

const NODE = v.object({
  ID: v.string(),
  Name: v.string(),
  Status: v.string(),
  Version: v.string(),
  NodeResources: v.nullish(v.object({ Cpu: v.object({ CpuShares: v.number(), TotalCpuCores: v.number() }) })),
});

export type Job = v.InferOutput<typeof JOB>;
export type Allocation = v.InferOutput<typeof ALLOCATION>;
export type Evaluation = v.InferOutput<typeof EVALUATION>;
export type Node = v.InferOutput<typeof NODE>;

export function listJobs(nomad: Nomad, prefix: string): Promise<Job[]> {
  return nomad.get('/v1/jobs', v.array(JOB), { query: { prefix, meta: true } });
}

/** False if the job is no longer at `index`, which is 0 for one that must not exist. */
export async function registerJob(nomad: Nomad, job: object, index: number): Promise<boolean> {
  const body = { Job: job, EnforceIndex: true, JobModifyIndex: index };
  const response = await nomad.send('/v1/jobs', { method: 'POST', body });
  // Nomad answers this with 500, and gives the cause only as text.
  if (response.status >= 400 && response.text.includes('Enforcing job modify index')) return false;
  nomad.expectOk(response);
  return true;
}

/** Ends no task: only the supervisor goes. */
export async function purgeJob(nomad: Nomad, id: string): Promise<void> {
  nomad.expectOk(await nomad.send(`/v1/job/${id}`, { method: 'DELETE', query: { purge: true } }));
}

/** Of one job, or of all. */
export function listAllocations(nomad: Nomad, jobId?: string): Promise<Allocation[]> {
  return nomad.get(jobId ? `/v1/job/${jobId}/allocations` : '/v1/allocations', v.array(ALLOCATION));
}

/** The placements that wait for room. */
export function listBlocked(nomad: Nomad): Promise<Evaluation[]> {
  return nomad.get('/v1/evaluations', v.array(EVALUATION), { query: { status: 'blocked' } });
}

export function listEvaluations(nomad: Nomad, jobId: string): Promise<Evaluation[]> {
  return nomad.get(`/v1/job/${jobId}/evaluations`, v.array(EVALUATION));
}

/** All, or the one with this id. */
export function listNodes(nomad: Nomad, id?: string): Promise<Node[]> {
  return nomad.get('/v1/nodes', v.array(NODE), { query: { resources: true, prefix: id } });
}
