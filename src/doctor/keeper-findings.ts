import { KeeperClient } from '../backends/keeper/client.js';
import { errorOf } from '../base/errors.js';
import { shellCommand } from '../base/text.js';
import type { Site } from '../catalog/paths.js';
import { commandFor } from '../catalog/site.js';
import type { Observation } from '../observe/observation.js';
import { readProcessFile } from '../process/proc.js';
import type { ProcessEntry } from '../process/table.js';
import type { TaskKind } from '../spec/types.js';
import { fault, type Finding, warning } from './findings.js';
import { logoutRisk, readLoginSettings } from './logind.js';

const GREETING_PATIENCE_MS = 10_000;

/** What is wrong with the live keepers of a host's launches. */
export async function keeperFindings(site: Site, { agents, table }: Observation): Promise<Finding[]> {
  const claims = [...agents.values()].flatMap(({ launches }) =>
    launches.flatMap(({ record }) => record.claim ?? []),
  );
  const kinds = new Map(claims.map(({ keeperTag, kind }) => [keeperTag, kind]));
  const findings = [...kinds].map(async ([tag, kind]) => {
    const keeper = table?.byTag.get(tag)?.[0];
    return keeper
      ? [...(await silenceFindings(site, kind, tag, keeper)), ...logoutFindings(site, keeper)]
      : [];
  });
  return (await Promise.all(findings)).flat();
}

async function silenceFindings(
  site: Site,
  kind: TaskKind,
  tag: string,
  { pid, state }: ProcessEntry,
): Promise<Finding[]> {
  const subject = `the ${kind} keeper with pid ${pid}`;
  if (state === 'T') return [fault('keeper-silent', null, `${subject} is paused`, `kill -CONT ${pid}`)];
  if (!(await staysSilent(site, kind, tag))) return [];
  const cost = kind === 'pty' ? 'ending it restarts its tasks' : 'its tasks survive its end';
  return [fault('keeper-silent', null, `${subject} does not answer; ${cost}`, `kill -KILL ${pid}`)];
}

/** A keeper that refuses the connection is on its way out, which is no fault. */
function staysSilent(site: Site, kind: TaskKind, tag: string): Promise<boolean> {
  return new Promise((resolve) => {
    const failure = errorOf(() => {
      const client = KeeperClient.connect(site, kind, tag);
      const timer = setTimeout(() => (resolve(true), client.close()), GREETING_PATIENCE_MS);
      client.on('message', () => client.close()).on('close', () => (clearTimeout(timer), resolve(false)));
    });
    if (failure) resolve(true);
  });
}

function logoutFindings(site: Site, { pid }: ProcessEntry): Finding[] {
  const risk = logoutRisk(readProcessFile(pid, 'cgroup') ?? '', readLoginSettings);
  if (!risk) return [];
  const linger = 'loginctl enable-linger';
  const down = shellCommand('tenure', 'down', '--catalog', site.catalog, '--host', site.host);
  const fix =
    risk === 'session' ? `${linger} && ${down} && ${commandFor(site, 'service', 'install')}` : linger;
  return [
    warning('dies-at-logout', null, `the keeper with pid ${pid} and its tasks will be ended at logout`, fix),
  ];
}
