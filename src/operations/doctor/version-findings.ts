import type { Adapter } from '../../adapters/adapter.js';
import { recogniseTask } from '../../adapters/recognise.js';
import { messageOf } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { type Finding, warning } from './findings.js';
import { type Installation, installationOf } from './installations.js';
import { installedVersion, isNewer } from './installed-version.js';

interface Use {
  busId: string;
  runtimeId: string;
  adapter: Adapter;
  tested: string;
  installation: Installation | undefined;
}

/** One for each installation of a coding agent that is, or may be, newer than its profile. */
export async function versionFindings(site: Site, agents: ObservedAgent[]): Promise<Finding[]> {
  const byFile = new Map<string, Use>();
  for (const use of agents.flatMap((agent) => usesOf(site, agent))) {
    const key = JSON.stringify([use.adapter.name, use.installation?.path ?? use.runtimeId]);
    if (!byFile.has(key)) byFile.set(key, use);
  }
  return (await Promise.all([...byFile.values()].map((use) => judge(site, use)))).flat();
}

function usesOf(site: Site, { busId, specStatus, launches }: ObservedAgent): Use[] {
  if (specStatus.kind !== 'valid' || specStatus.agent.desiredState === 'retired') return [];
  const { agent, path: specPath } = specStatus;
  return agent.tasks.flatMap((task) => {
    const { runtimeId } = task;
    const call = recogniseTask(task);
    const tested = call?.adapter.profile.tested;
    if (!call?.isAdapted || tested === undefined) return [];
    const members = launches.flatMap(({ record, members }) =>
      record.runtimeId === runtimeId ? members : [],
    );
    const installation = installationOf(site, { agent, specPath, task, call, members });
    // It is not installed, which its launch reports.
    if (!installation && call.isPlain) return [];
    return { busId, runtimeId, adapter: call.adapter, tested, installation };
  });
}

async function judge(
  site: Site,
  { busId, runtimeId, adapter, tested, installation }: Use,
): Promise<Finding[]> {
  const { title } = adapter;
  const unknown = `cannot tell whether ${title} is newer than ${tested}, which its profile was tested with`;
  if (!installation) {
    const message = `${unknown}: ${runtimeId} does not run it now, and it is not on the task's PATH`;
    return [warning('unknown-version', busId, message, commandFor(site, 'agent', 'show', busId))];
  }
  try {
    const version = await installedVersion(adapter, installation);
    if (!isNewer(version, tested)) return [];
    const message = `${title} ${version}, at ${installation.path}, is newer than ${tested}, which its profile was tested with`;
    return [warning('untested-version', null, message, commandFor(site, 'profile', 'explain', busId))];
  } catch (error) {
    const fix = shellCommand(installation.path, '--version');
    return [warning('unknown-version', null, `${unknown}: ${messageOf(error)}`, fix)];
  }
}
