import fs from 'node:fs';
import { builtFile } from '../../base/build-info.js';
import { errorOf } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { shellCommand } from '../../base/text.js';
import { throwIfAborted } from '../../base/time.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { LINGER_COMMAND, logoutRiskOf } from '../../platform/logind.js';
import type { ProcessEntry } from '../../platform/table.js';
import { BACKENDS } from '../../runtime/backends.js';
import { isOutputUnread } from '../../runtime/exec/unread-output.js';
import { KeeperClient } from '../../runtime/keeper/client.js';
import { socketName } from '../../runtime/keeper/sockets.js';
import type { Observation } from '../../runtime/observe/observation.js';
import type { TaskKind } from '../../spec/types.js';
import { fault, type Finding, warning } from './findings.js';

const GREETING_PATIENCE_MS = 10_000;

export function installFindings(): Finding[] {
  const files = listFolder(builtFile(''));
  return Object.values(BACKENDS).flatMap(({ kind, keeperFile }) => {
    // That file only starts the bundle beside it.
    const hasBundle = files.some(
      (name) => name.startsWith(keeperFile.replace(/cjs$/, '')) && name.endsWith('.js'),
    );
    if (files.includes(keeperFile) && hasBundle) return [];
    const message = `a file of the ${kind} keeper is missing, so no ${kind} task can be launched; install tenure again`;
    return fault('broken-install', null, message, shellCommand('ls', '-l', builtFile('')));
  });
}

/** What is wrong with the live keepers of a host's launches. */
export async function keeperFindings(
  site: Site,
  { agents, table }: Observation,
  signal: AbortSignal,
): Promise<Finding[]> {
  const launches = [...agents.values()].flatMap((agent) => agent.launches);
  const claims = launches.flatMap(({ record }) => record.claim ?? []);
  const busy = new Set(launches.map(({ pid, record }) => pid && record.claim?.keeperTag));
  const kinds = new Map(claims.map(({ keeperTag, kind }) => [keeperTag, kind]));
  const findings = [...kinds].map(async ([tag, kind]) => {
    const keeper = table?.byTag.get(tag)?.[0];
    return keeper
      ? [
          ...(await silenceFindings(site, kind, tag, keeper, busy.has(tag), signal)),
          ...logoutFindings(site, keeper),
        ]
      : [];
  });
  const unread = launches
    .filter((launch) => isOutputUnread(site, launch))
    .map(({ record }) => {
      const message = `the keeper of ${record.runtimeId} has gone, so the task will wait once its output fills a pipe`;
      return fault('output-unread', record.claim?.agent ?? null, message, commandFor(site, 'up', '--once'));
    });
  return [...unread, ...(await Promise.all(findings)).flat()];
}

async function silenceFindings(
  site: Site,
  kind: TaskKind,
  tag: string,
  { pid, state }: ProcessEntry,
  hasTasks: boolean,
  signal: AbortSignal,
): Promise<Finding[]> {
  const subject = `the ${kind} keeper with pid ${pid}`;
  if (state === 'T') return [fault('keeper-silent', null, `${subject} is paused`, `kill -CONT ${pid}`)];
  const socket = hostPath(site, 'keepers', socketName(kind, tag));
  if (kind === 'pty' && hasTasks && !fs.lstatSync(socket, { throwIfNoEntry: false })) {
    const message = `${subject} has lost its socket, so its terminals cannot be reached; ending it restarts its tasks`;
    return [fault('keeper-silent', null, message, `kill -KILL ${pid}`)];
  }
  if (!(await staysSilent(site, kind, tag, signal))) return [];
  const cost = kind === 'pty' ? 'ending it restarts its tasks' : 'its tasks survive its end';
  return [fault('keeper-silent', null, `${subject} does not answer; ${cost}`, `kill -KILL ${pid}`)];
}

/** A keeper that refuses the connection is on its way out, which is no fault. */
async function staysSilent(site: Site, kind: TaskKind, tag: string, signal: AbortSignal): Promise<boolean> {
  throwIfAborted(signal);
  const isSilent = await new Promise<boolean>((resolve) => {
    const failure = errorOf(() => {
      const client = KeeperClient.connect(site, kind, tag);
      const timer = setTimeout(() => (resolve(true), client.close()), GREETING_PATIENCE_MS);
      signal.addEventListener('abort', () => client.close());
      client.on('message', () => client.close()).on('close', () => (clearTimeout(timer), resolve(false)));
    });
    if (failure) resolve(true);
  });
  throwIfAborted(signal);
  return isSilent;
}

function logoutFindings(site: Site, { pid }: ProcessEntry): Finding[] {
  const risk = logoutRiskOf(pid);
  if (!risk) return [];
  const down = commandFor(site, 'down');
  const fix =
    risk === 'session'
      ? `${LINGER_COMMAND} && ${down} && ${commandFor(site, 'service', 'install')}`
      : LINGER_COMMAND;
  return [
    warning('dies-at-logout', null, `the keeper with pid ${pid} and its tasks may be ended at logout`, fix),
  ];
}
