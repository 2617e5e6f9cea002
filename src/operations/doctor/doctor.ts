import fs from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { setAsideFolder } from '../../catalog/taken-spec.js';
import { describeHiding, hidingOption, UNHIDE_COMMAND } from '../../platform/hiding.js';
import { ALLOW_TAGGING_COMMAND, requireTagging } from '../../platform/prlimit.js';
import type { Containment } from '../../platform/scopes.js';
import { findUserManager } from '../../platform/user-manager.js';
import { containmentOfLaunch } from '../../runtime/observe/containment.js';
import { discover } from '../../runtime/observe/discover.js';
import type { Observation } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { judgeStamp } from '../../runtime/observe/stamp.js';
import { refuseInSandbox } from '../../runtime/observe/stamp.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import { whyNoRoomForLaunch } from '../../supervisor/launch/room.js';
import { asLaunchersSee } from '../../supervisor/launch/variable-issues.js';
import { reportCatalog } from '../../supervisor/reconcile/spec-problems.js';
import { toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { daemonFindings } from './daemon-findings.js';
import {
  agentFindings,
  downFindings,
  fault,
  type Finding,
  recordFindings,
  variableFindings,
  warning,
} from './findings.js';
import { installFindings, keeperFindings } from './keeper-findings.js';
import { mailFindings } from './mail-findings.js';
import { hookFindings, replacedFindings } from './render-findings.js';
import { turnFindings } from './turn-findings.js';
import { versionFindings } from './version-findings.js';

const INPUT = { requireSupervisor: toggle('Count a missing supervisor as a fault') };

export interface Diagnosis {
  /** `failed` if any finding is a fault. */
  status: 'ok' | 'failed';
  catalog: string;
  host: string;
  /** The resident supervisor's pid, if there is one. */
  supervisorPid: number | null;
  /** `cgroup` if every launch has one or, with no launch, if one can be had. */
  containment: Containment;
  findings: Finding[];
}

/** Everything on a host that needs an operator, each with the command that fixes it. */
async function doctor({ requireSupervisor }: Values<typeof INPUT>, context: Context): Promise<Diagnosis> {
  const site = openSite(context.site);
  refuseInSandbox(site);
  const declarations = await discover(site);
  const observation = await observe(site, declarations);
  const supervisor = observation.table ? findSupervisor(site) : undefined;
  const launchers = asLaunchersSee(site);

  const agents = [...observation.agents.values()];
  const findings = [
    ...hostFindings(site, observation),
    ...installFindings(),
    ...openCatalogFindings(site),
    ...replacedFindings(site),
    ...reportCatalog(site, declarations, {}).conditions.flatMap(({ isFailure, message }) =>
      isFailure ? fault('invalid-spec', null, message, commandFor(site, 'validate')) : [],
    ),
    ...recordFindings(site, null, observation.unowned),
    ...agents.flatMap((agent) => [
      ...agentFindings(site, agent),
      ...hookFindings(agent),
      ...variableFindings(launchers, agent),
      ...daemonFindings(agent),
    ]),
    ...(await mailFindings(declarations, observation, supervisor, context.signal)),
    // Together, since each waits for a keeper or a program that is silent.
    ...(
      await Promise.all([
        turnFindings(site, declarations, observation, context.signal),
        keeperFindings(site, observation, context.signal),
        versionFindings(launchers, agents),
      ])
    ).flat(),
  ];
  const launches = agents.flatMap((agent) => agent.launches);
  const isContained =
    launches.length > 0
      ? launches.map(containmentOfLaunch).every((kind) => kind === 'cgroup')
      : findUserManager() !== null;
  const containment: Containment = isContained ? 'cgroup' : 'tag';
  const hiding = !isContained && hidingOption();
  if (hiding) {
    const message = `${describeHiding(hiding)}, so an agent that ran without a cgroup cannot be proven to have ended`;
    findings.push(warning('hidden-processes', null, message, UNHIDE_COMMAND));
  }
  if (!supervisor) {
    const report = requireSupervisor ? fault : warning;
    const message = 'no supervisor runs, so nothing is launched or restarted';
    findings.push(
      ...agents.flatMap((agent) => downFindings(site, agent, report)),
      report('no-supervisor', null, message, commandFor(site, 'up')),
    );
  }
  const status = findings.some(({ severity }) => severity === 'fault') ? 'failed' : 'ok';
  return { status, ...site, supervisorPid: supervisor?.pid ?? null, containment, findings };
}

function hostFindings(site: Site, { refusal, errors }: Observation): Finding[] {
  const findings = errors.map((message) =>
    fault('runtime-unknown', null, message, commandFor(site, 'doctor')),
  );
  const stamp = judgeStamp(site);
  if (refusal?.code === 'foreign-runtime')
    findings.push(
      fault('foreign-runtime', null, refusal.message, shellCommand('rm', '-r', String(refusal.details.path))),
    );
  if (stamp.kind === 'unstamped') {
    const message = `${site.host} has never been run from this catalog`;
    findings.push(warning('no-stamp', null, message, commandFor(site, 'up', '--once')));
  } else if (stamp.kind !== 'local')
    findings.push(
      fault('foreign-stamp', null, stamp.message, commandFor(site, 'up', '--once', '--take-over')),
    );
  const noRoom = stamp.kind === 'local' && whyNoRoomForLaunch(site);
  if (noRoom) {
    const look = shellCommand('findmnt', '-o', 'TARGET,OPTIONS,AVAIL,USED', '--target', site.catalog);
    const fix = `${look}; ${shellCommand('df', '-i', site.catalog)}`;
    findings.push(
      fault('unwritable', null, `${noRoom}, so no task can be launched, and no output logged`, fix),
    );
  }
  try {
    requireTagging();
  } catch (error) {
    findings.push(fault('tagging-unavailable', null, messageOf(error), ALLOW_TAGGING_COMMAND));
  }
  for (const name of listFolder(setAsideFolder(site.catalog))) {
    const path = `${setAsideFolder(site.catalog)}/${name}`;
    const message = `${path} was saved over a spec during its unpublish; keep what you need of it`;
    findings.push(warning('set-aside', null, message, shellCommand('rm', path)));
  }
  return findings;
}

/**
 * Only the top folder is judged: closing it hides all below, and git leaves it alone, while it writes each file by the
 * umask. It is a warning, since a fresh clone is open and runs as well as any.
 */
function openCatalogFindings({ catalog }: Site): Finding[] {
  const modes = modesUpFrom(catalog);
  if (modes.some((mode) => (mode & 0o011) === 0)) return [];
  const who = modes.every((mode) => mode & 0o001) ? 'every user' : 'the members of a group';
  const message = `${catalog} is open to ${who}, who can read any spec, mail or context in it that is not private itself`;
  return [warning('open-catalog', null, message, shellCommand('chmod', 'go=', catalog))];
}

function modesUpFrom(folder: string): number[] {
  return [fs.statSync(folder).mode, ...(folder === '/' ? [] : modesUpFrom(dirname(folder)))];
}

export default defineOperation({
  summary: 'Find problems, and say how to fix each',
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,
  run: doctor,
});
