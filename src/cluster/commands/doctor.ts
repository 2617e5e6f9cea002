import type { TenureError } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import { shellCommand } from '../../base/text.js';
import type { Diagnosis } from '../../operations/doctor/doctor.js';
import { fault, type Finding, warning } from '../../operations/doctor/findings.js';
import * as table from '../../operations/table.js';
import { onEachNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { type Notice, readOverview, type Standing } from '../placement/overview.js';
import { whyBroken } from '../store/entry.js';
import { clusterCommand } from '../store/lookup.js';
import { findUndelivered } from './kept-mail.js';

export async function doctor(nomad: Nomad): Promise<Diagnosis> {
  const overview = await readOverview(nomad);
  const answers = await onEachNode(nomad, overview, table.doctor, {});
  const findings = [
    ...overview.remnants.map(({ busId, notice }) => toFinding(busId, notice)),
    ...overview.agents.flatMap((standing) => findingsOn(standing, answers.get(standing.entry.busId))),
    ...(await findUndelivered(nomad)),
  ];
  const given = [...answers.values()];
  const isContained =
    given.length > 0 && given.every((answer) => 'containment' in answer && answer.containment === 'cgroup');
  return {
    status: findings.some(({ severity }) => severity === 'fault') ? 'failed' : 'ok',
    catalog: nomad.name,
    host: 'cluster',
    supervisorPid: null,
    containment: isContained ? 'cgroup' : 'tag',
    findings,
  };
}

function toFinding(busId: string, { code, message, fix }: Notice): Finding {
  return (code === 'starting' || code === 'unsettled' ? warning : fault)(code, busId, message, fix);
}

function findingsOn(
  { entry, isSupervised, notices }: Standing,
  answer: Diagnosis | Failure | TenureError | undefined,
): Finding[] {
  const { busId, node } = entry;
  const findings = notices.map((notice) => toFinding(busId, notice));
  if (!entry.agent)
    findings.push(fault('invalid-spec', busId, whyBroken(entry), clusterCommand('agent', 'show', busId)));
  // A notice has said why there is no supervisor, with the cluster's fix.
  if (answer && 'findings' in answer)
    findings.push(...answer.findings.filter(({ code }) => isSupervised || code !== 'no-supervisor'));
  else if (answer && isSupervised) {
    const code = answer.code === 'node-unfit' ? answer.code : 'runtime-unknown';
    findings.push(
      fault(code, busId, answer.message, shellCommand('nomad', 'node', 'status', node?.id ?? '')),
    );
  }
  return findings.map((finding) => ({ ...finding, agent: finding.agent ?? busId, node: node?.name ?? null }));
}
