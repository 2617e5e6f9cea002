import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import {
  type DeletionBlocker,
  inUse,
  retained,
  unknown,
  withinGrace,
} from '../../../catalog/deletion/blocker.js';
import type { Footprint } from '../../../catalog/footprint.js';
import { logPath, logsFolder, type Site } from '../../../catalog/paths.js';
import { removeTree } from '../../../platform/remove-tree.js';
import { removeTimes } from '../../../runtime/log/times.js';
import { promptsFolder } from '../../../runtime/prompts/store.js';
import type { Judgement, Owner } from '../owner.js';
import type { Survey } from '../survey.js';

function logsOf(catalog: string, runtimeId: string): string[] {
  return [logPath(catalog, runtimeId), `${logPath(catalog, runtimeId)}.1`];
}

/** The records of its prompts count among them. */
export function logsLeftBy(site: Site, { agent, runtimeIds }: Footprint): string[] {
  return [...runtimeIds.flatMap((id) => logsOf(site.catalog, id)), promptsFolder(site, agent)].filter(
    (path) => lstatIfPresent(path),
  );
}

/** A runtime id, and its log with it, can pass from one agent to another. */
function otherWriters(survey: Survey, runtimeId: string, former: Footprint[]): DeletionBlocker[] {
  const busIds = [
    ...(survey.declarations.byRuntimeId.get(runtimeId) ?? []).map(({ busId }) => busId),
    ...survey
      .footprints()
      .filter(
        ({ agent, runtimeIds, unpublished }) =>
          runtimeIds.includes(runtimeId) && (!unpublished || survey.declarations.byBusId.has(agent)),
      )
      .map(({ agent }) => agent),
  ];
  return [...new Set(busIds)]
    .filter((busId) => !former.some(({ agent }) => agent === busId))
    .map((busId) => inUse(`it is also the log of ${busId}`));
}

/** An unpublished agent's logs move to a folder in here once another agent takes its name. */
const previousLogs = ({ site }: Survey): string => join(logsFolder(site.catalog), 'previous');

function judgePrevious({ options }: Survey, folder: string): Judgement | undefined {
  // It is named for the time of the unpublish, with hyphens for colons.
  const unpublishedAtMs = Date.parse(basename(folder).replace(/T(\d\d)-(\d\d)-/, 'T$1:$2:'));
  if (!basename(folder).endsWith('Z') || Number.isNaN(unpublishedAtMs) || !fs.lstatSync(folder).isDirectory())
    return undefined;
  const other = fs
    .readdirSync(folder, { withFileTypes: true })
    .find((entry) =>
      entry.isDirectory() ? entry.name !== 'prompts' : !entry.isFile() || !/\.log(\.1)?$/.test(entry.name),
    );
  return {
    summary: 'output of an unpublished agent whose name was used again',
    blockers: [
      ...(other ? [retained(`${other.name} in it is no log`)] : []),
      ...withinGrace('its agent is unpublished', unpublishedAtMs, options.graceMs),
    ],
    recovery: 'none; copy it first if you want to keep it',
    remove: () => removeTree(folder),
  };
}

async function judgePrompts(survey: Survey, folder: string, former: Footprint): Promise<Judgement> {
  const blockers = fs.lstatSync(folder).isDirectory() ? [] : [unknown('it is not a folder')];
  return {
    summary: `prompts and answers of ${former.agent}, which is unpublished`,
    blockers: [...blockers, ...(await survey.unpublishBlockers([former]))],
    recovery: 'none; copy it first if you want to keep it',
    agent: former.agent,
    remove: () => removeTree(folder),
  };
}

export const logs: Owner = {
  growth:
    'logs outlive their agents; retire with --unpublish, and run "tenure gc apply --kind log" on a timer',

  list: (survey) => [
    ...survey.departed().flatMap((footprint) => logsLeftBy(survey.site, footprint)),
    ...listFolder(previousLogs(survey)).map((name) => join(previousLogs(survey), name)),
  ],

  async judge(survey, path) {
    if (dirname(path) === previousLogs(survey)) return judgePrevious(survey, path);
    const { site } = survey;
    const prompted = survey.departed().find(({ agent }) => promptsFolder(site, agent) === path);
    if (prompted) return judgePrompts(survey, path, prompted);
    const writesHere = (runtimeId: string): boolean => logsOf(site.catalog, runtimeId).includes(path);
    const former = survey.departed().filter(({ runtimeIds }) => runtimeIds.some(writesHere));
    const runtimeId = former[0]?.runtimeIds.find(writesHere);
    if (!former[0] || runtimeId === undefined) return undefined;

    const blockers = fs.lstatSync(path).isFile() ? [] : [unknown('it is not a regular file')];
    blockers.push(...(await survey.unpublishBlockers(former)));
    return {
      summary: `output of ${former[0].agent}, which is unpublished`,
      blockers: [...blockers, ...otherWriters(survey, runtimeId, former)],
      recovery: 'none; copy it first if you want to keep it',
      agent: former[0].agent,
      remove: async () => {
        await removeTree(path);
        removeTimes(path);
      },
    };
  },
};
