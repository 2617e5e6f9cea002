import { readOr } from '../../base/errors.js';
import { lastLines } from '../../base/text.js';
import { logPath, type Site } from '../../catalog/paths.js';
import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { readLogEnd } from '../../runtime/log/log-end.js';
import { emptyHistory, lastExitOf, removeHistory, writeHistory } from '../../runtime/observe/history.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { fingerprint } from '../launch/fingerprint.js';
import { noteSetupRun } from './notes.js';

/** Keeps what came of a setup, before its record goes. False if the launch is no setup. One that was cut short runs again. */
export function noteSetupEnd(site: Site, { specStatus }: ObservedAgent, launch: Launch): boolean {
  const { runtimeId, claim, exited, stopping } = launch.record;
  const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
  if (!agent?.setup || agent.setup.runtimeId !== runtimeId || !claim) return false;
  const reason = stopping[0]?.reason ?? 'leftovers';
  const isCutShort = !exited || reason === 'ordered' || exited.isAtShutdown === true;
  const isCurrent = claim.fingerprint === fingerprint(agent, agent.setup);
  const isDone = !isCutShort && reason === 'leftovers' && exited.exitCode === 0;

  const endedMs = Date.parse((exited ?? stopping[0] ?? claim).at) + 1;
  noteSetupRun(
    site,
    claim.cwd,
    [Date.parse(claim.at), endedMs],
    isDone && isCurrent ? agent.setup : undefined,
  );
  if (isDone || isCutShort || agent.desiredState !== 'running') removeHistory(site, runtimeId);
  else {
    const lastExit = lastExitOf(launch);
    const output = lastLines(
      readOr(() => readLogEnd(logPath(site.catalog, runtimeId), Date.parse(claim.at)), ''),
    );
    const message = `its setup ${describeExit(lastExit)}${output && `: ${output}`}`;
    const failedSetup = { fingerprint: claim.fingerprint, message };
    writeHistory(site, runtimeId, { ...emptyHistory(agent.busId), lastExit, failedSetup });
  }
  return true;
}
