import { sleep } from '../../base/time.js';
import { findMembers } from '../../platform/members.js';
import { scanProcesses } from '../../platform/table.js';
import { DEFAULT_STOP_SIGNAL } from '../../spec/defaults.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { readRecord } from '../record-store.js';
import { Stopper } from '../stopper.js';

// It may spend all through its grace.
const LONGEST_GRACE_MS = 2000;
const STEP_EVERY_MS = 50;
// What outlasts SIGKILL for this long is left to the supervisor, which sees any stop through.
const PATIENCE_MS = 10_000;

/** Stops a launch from within its keeper, since no supervisor may be there to do it. */
export async function stopForBudget({ site, runtimeId, tag, claim }: SpawnPlan): Promise<void> {
  const stopper = new Stopper(site);
  for (; ; await sleep(STEP_EVERY_MS)) {
    const table = scanProcesses();
    const members = findMembers(table, tag, stopper.remembered(tag));
    if (members.length === 0 && table.complete) return;
    const { remainingMs } = stopper.step({
      agent: claim.agent,
      tag,
      record: readRecord(site, runtimeId, tag) ?? null,
      members,
      reason: 'over-budget',
      graceMs: Math.min(claim.stopGraceMs, LONGEST_GRACE_MS),
      signal: claim.stopSignal ?? DEFAULT_STOP_SIGNAL,
    });
    if (remainingMs < -PATIENCE_MS) return;
  }
}
