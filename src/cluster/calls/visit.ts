import { TenureError } from '../../base/errors.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import type { Nomad } from '../nomad/http.js';
import {
  type Allocation,
  listAllocations,
  listEvaluations,
  purgeJob,
  registerJob,
} from '../nomad/scheduler.js';
import { defineVisit } from '../placement/job.js';
import { describeBlock, isLive } from '../placement/trouble.js';
import { jobId, visitId } from '../store/names.js';
import type { Removal } from '../store/store.js';
import { NotReached } from './exchange.js';

const PATIENCE_MS = 20_000;

/** An unpublished agent has no job through which to reach its catalog. This runs one on its node while `ask` lasts. */
export async function visit<T>(
  nomad: Nomad,
  busId: string,
  { incarnation, node }: Removal,
  ask: (allocation: Allocation) => Promise<T>,
): Promise<T> {
  const id = visitId();
  const unreachable = (cause: string): TenureError =>
    new TenureError('runtime-unknown', `What ${busId} has left is on ${node}, which ${cause}.`);
  await registerJob(nomad, defineVisit(id, jobId(busId, incarnation), node), 0);
  try {
    for (
      const startMs = performance.now();
      ;
      await sleep(50 + pollDelayMs(performance.now() - startMs), nomad.signal)
    ) {
      const isLate = performance.now() - startMs > PATIENCE_MS;
      const [evaluations, allocations] = await Promise.all([
        listEvaluations(nomad, id),
        listAllocations(nomad, id),
      ]);
      const allocation = allocations.find(isLive);
      const blocked = evaluations.find(({ Status }) => Status === 'blocked');
      try {
        if (allocation) return await ask(allocation);
      } catch (error) {
        if (!(error instanceof NotReached) || isLate) throw error;
      }
      if (blocked && allocations.length === 0)
        throw unreachable(`is drained, down or full (${describeBlock(blocked)})`);
      if (isLate) throw unreachable('does not answer');
    }
  } finally {
    // If this fails, the job ends by itself, and Nomad collects it.
    await Promise.allSettled([purgeJob(nomad, id)]);
  }
}
