import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { commandOf, processesIn, signal, statOf, unlessGone } from '../support/processes.js';
import { lives } from './referee.js';
import { UPHEAVALS } from './upheavals.js';

const VICTIMS = ['writer', 'writer', 'writer', 'supervisor', 'keeper', 'task'];
const UPHEAVAL_CHANCE = 0.012;
const PAST_LOCK_EXPIRY_MS = 6000;

/** Only processes that work in this run's own folder are ever candidates. */
function candidates({ world, referee, squatter }, role) {
  const squatters = squatter ? processesIn(squatter.world.catalog) : [];
  const ours = processesIn(world.folder).filter((pid) => !squatters.includes(pid));
  const isKeeper = (pid) => commandOf(pid).includes('-keeper.cjs');
  if (role === 'keeper') return ours.filter((pid) => isKeeper(pid) && !isKeeper(statOf(pid)?.parent));
  const pids =
    role === 'task'
      ? referee
          .readReports()
          .slice(-60)
          .filter((report) => report.identity !== 'steady' && lives(report))
          .map(({ pid }) => pid)
      : [...world.running].filter((entry) => entry.role === role).map(({ child }) => child.pid);
  return pids.filter((pid) => ours.includes(pid));
}

/** Kills, pauses and resumes at random until told to stop; then resumes whatever is paused. */
export async function injectFaults(run, random) {
  const paused = new Map();
  const resume = (victim) => {
    clearTimeout(paused.get(victim));
    paused.delete(victim);
    if (lives(victim)) signal(victim.pid, 'SIGCONT');
  };

  while (run.isFaulting) {
    await delay(random.between(20, 250));
    if (random.chance(UPHEAVAL_CHANCE)) {
      const name = random.pick(Object.keys(UPHEAVALS));
      [...paused.keys()].forEach(resume);
      await UPHEAVALS[name](run);
      run.faults[name] += 1;
    }
    if (random.chance(0.25)) {
      // Robs the holder of its lock, whether it is dead, paused or hard at work.
      unlessGone(() => {
        fs.utimesSync(join(run.world.catalog, '.tenure/writer.lock'), 1, 1);
        run.counts['locks expired early'] += 1;
      });
    }
    const role = random.pick(VICTIMS);
    const isFatal = random.chance(role === 'writer' || role === 'task' ? 0.4 : 0.25);
    const pauseMs = random.chance(0.03) ? PAST_LOCK_EXPIRY_MS : random.between(5, 600);
    const victim = statOf(random.pick(candidates(run, role)));
    if (!victim || victim.state === 'T') continue;

    if (isFatal && role === 'keeper') run.killedKeepers.add(victim.pid);
    signal(victim.pid, isFatal ? 'SIGKILL' : 'SIGSTOP');
    run.faults[`${isFatal ? 'SIGKILL' : 'SIGSTOP, then SIGCONT,'} to a ${role}`] += 1;
    if (!isFatal) paused.set(victim, setTimeout(resume, pauseMs, victim));
  }
  [...paused.keys()].forEach(resume);
}
