import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Offshoot } from '../../../adapters/adapter.js';
import { adapterCalled, adapterNamed } from '../../../adapters/adapters.js';
import type { Conversation } from '../../../adapters/conversation.js';
import {
  keptPath,
  readConversation,
  tasksWithConversation,
  transcriptOf,
  withLatestPart,
} from '../../../adapters/conversations.js';
import { partIdOf } from '../../../adapters/transcript-file.js';
import { TenureError } from '../../../base/errors.js';
import { realPathIfPresent } from '../../../base/files.js';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, inUse, openFileBlockers, unknown } from '../../../catalog/deletion/blocker.js';
import type { Footprint } from '../../../catalog/footprint.js';
import type { Site } from '../../../catalog/paths.js';
import { readArgv } from '../../../platform/invocation.js';
import { listPids } from '../../../platform/proc.js';
import { findProgram } from '../../../platform/programs.js';
import { removeTree } from '../../../platform/remove-tree.js';
import { runProgram } from '../../../platform/run-program.js';
import type { Owner } from '../owner.js';
import type { Survey } from '../survey.js';

/** `kept` is where tenure would have its own link to the transcript. */
type Recorded = Conversation & { kept: string };

function conversationsOf(site: Site, busId: string): Recorded[] {
  return tasksWithConversation(site, busId).flatMap((task) => {
    const conversation = readConversation(site, { busId, task });
    return conversation
      ? { ...withLatestPart(conversation), kept: keptPath(site, { busId, task }, conversation) }
      : [];
  });
}

/** With the folders as they really are, since a program's home is often a symlink. */
function pathOf(conversation: Recorded): string | undefined {
  const path = transcriptOf(conversation) ?? realPathIfPresent(conversation.kept);
  return path && join(fs.realpathSync.native(dirname(path)), basename(path));
}

/** The transcripts of each task's last conversation. A failed read is added to the survey's errors. */
export function transcriptsLeftBy(survey: Survey, { agent }: Footprint): string[] {
  return survey.orError(() => conversationsOf(survey.site, agent).flatMap((one) => pathOf(one) ?? []));
}

export const conversations: Owner = {
  growth:
    'transcripts outlive their agents; remove each with "tenure gc apply --kind conversation --only ID"',

  list: (survey) => survey.departed().flatMap((footprint) => transcriptsLeftBy(survey, footprint)),

  async judge(survey, path) {
    const { site } = survey;
    const former = survey.departed().filter((one) => transcriptsLeftBy(survey, one).includes(path));
    const conversation =
      former[0] && conversationsOf(site, former[0].agent).find((one) => pathOf(one) === path);
    if (!former[0] || !conversation) return undefined;
    const { id, home, adapter, formerIds = [] } = conversation;
    const isOnlyKept = transcriptOf(conversation) === undefined;
    // A conversation that tenure had forked lies in several parts.
    const own = [id, ...formerIds.filter((one) => adapterCalled(adapter).findTranscript(home, one))];
    const offshoots = offshootsOf(survey, conversation);
    const ids = withSideChats(own, offshoots);

    const beside = isOnlyKept ? undefined : adapterCalled(adapter).filesOfConversation?.(path, id);
    const isNamed = !!beside || (partIdOf(path) !== undefined && (isOnlyKept || basename(path).includes(id)));
    const isTranscript = fs.lstatSync(path).isFile() && isNamed;
    const blockers = isTranscript ? [] : [unknown('it is not a regular file named for the conversation')];
    blockers.push(...(await survey.unpublishBlockers(former)));
    const deletions = ids
      .filter((one) => !isOnlyKept || one !== id)
      .flatMap((one) => adapterCalled(adapter).deleteConversation?.(home, one) ?? []);
    if (deletions.length > 0 && !findProgram(adapter, process.env.PATH, homedir()))
      blockers.push(unknown(`${adapter} is not on PATH, and only it may delete its conversations`));
    const forks = offshoots.filter((one) => ids.includes(one.parentId) && !ids.includes(one.id));
    for (const fork of new Set(forks.map((one) => one.id)))
      blockers.push(inUse(`the conversation ${fork} is a fork of it, and must be deleted first`));
    for (const part of ids)
      blockers.push(
        ...heirBlockers(survey, part, former),
        ...readerBlockers(survey, { ...conversation, id: part }),
      );
    return {
      summary: `${adapter} conversation ${id} of ${former[0].agent}, which is unpublished; it goes only if --only names it`,
      blockers,
      recovery: 'none; copy it first if you want to keep it',
      ...(deletions.length > 0 && {
        action: deletions.map(({ args }) => shellCommand(adapter, ...args)).join(' && '),
      }),
      agent: former[0].agent,
      conversationId: id,
      async remove() {
        for (const { args, variables } of deletions)
          await runProgram([adapter, ...args], {
            cwd: home,
            env: Object.fromEntries(variables),
            mustFinish: true,
          });
        if (deletions.length === 0)
          for (const file of [
            ...(beside ?? []),
            path,
            ...own.slice(1).flatMap((one) => adapterCalled(adapter).findTranscript(home, one) ?? []),
          ])
            await removeTree(file);
        // It may be tenure's mirror, of which the program knows nothing.
        fs.rmSync(path, { force: true });
        for (const one of former.flatMap(({ agent }) => conversationsOf(site, agent)))
          if (one.id === id) fs.rmSync(one.kept, { force: true });
      },
    };
  },
};

const offshootsByHome = new WeakMap<Survey, Map<string, Offshoot[]>>();

function offshootsOf(survey: Survey, { adapter, home }: Conversation): Offshoot[] {
  const known = offshootsByHome.get(survey) ?? new Map<string, Offshoot[]>();
  const key = `${adapter} ${home}`;
  const offshoots = known.get(key) ?? adapterCalled(adapter).offshootsIn?.(home) ?? [];
  offshootsByHome.set(survey, known.set(key, offshoots));
  return offshoots;
}

/** In the order in which they can be deleted. A side chat may go on from any of them. */
function withSideChats(ids: string[], offshoots: Offshoot[]): string[] {
  const family = new Set(ids);
  for (const id of family)
    for (const one of offshoots) if (one.isSideChat && one.parentId === id) family.add(one.id);
  return [...[...family].slice(ids.length).reverse(), ...ids];
}

/** Another agent may have taken the conversation over, and would resume it at its next launch. */
function heirBlockers(survey: Survey, id: string, former: Footprint[]): DeletionBlocker[] {
  return survey.footprints().flatMap(({ agent, host }) => {
    if (former.some((one) => one.agent === agent)) return [];
    try {
      const isHeir = conversationsOf({ ...survey.site, host }, agent).some(
        (one) => one.id === id || one.formerIds?.includes(id),
      );
      return isHeir ? inUse(`it is also the conversation of ${agent}`) : [];
    } catch (error) {
      if (error instanceof TenureError) return unknown(error.message);
      throw error;
    }
  });
}

function readerBlockers(survey: Survey, { id, home, adapter }: Conversation): DeletionBlocker[] {
  const { found, doubts } = survey.liveConversations();
  const lock = adapterCalled(adapter).conversationLock?.(home, id);
  const realLock = lock && realPathIfPresent(lock);
  // One that was just told to resume it has noted nothing yet.
  const starting = listPids().filter((pid) => {
    const argv = readArgv(pid) ?? [];
    return argv.slice(0, 2).some((word) => adapterNamed(word)) && argv.some((word) => word.includes(id));
  });
  return [
    ...doubts.map(unknown),
    ...found.flatMap((one) => (one.id === id ? inUse(`it is open, as ${one.holder}`) : [])),
    ...starting.map((pid) => inUse(`pid ${pid} was started with its id`)),
    ...(realLock ? openFileBlockers(realLock, survey.openPaths()) : []),
  ];
}
