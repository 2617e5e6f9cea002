import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, errnoOf, ifPresent } from '../base/errors.js';
import { listFolder, makeFolder, PRIVATE_FILE, temporaryName } from '../base/files.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { adapterCalled } from './adapters.js';
import type { Conversation } from './conversation.js';
import {
  conversationIfReadable,
  keptPath,
  type TaskName,
  tasksWithConversation,
  transcriptOf,
} from './conversations.js';
import { isCompressed, partIdOf } from './transcript-file.js';
import { holdsMessage } from './transcript-reader.js';

/*
 * Claude Code deletes a transcript that is 30 days old, even that of a suspended agent. So tenure keeps a second link
 * to each task's latest one, or a copy if the catalog is on another file system.
 */

// A copy of a transcript that is still being written would be made again at every pass.
const RESTING_MS = 10 * 60_000;

/** The file that has the whole conversation: the program's own, or else the one that tenure kept. */
export function wholeTranscript(site: Site, name: TaskName, conversation: Conversation): string | undefined {
  const own = transcriptOf(conversation);
  const kept = keptPath(site, name, conversation);
  const keptStats = ifPresent(() => fs.statSync(kept));
  if (!keptStats) return own;
  if (own === undefined) return kept;
  if (!isSamePart(own, kept)) return own;
  // A program that ran while its transcript was deleted starts the file again, with the notes that it makes at its exit.
  const isStub =
    fs.statSync(own).size < keptStats.size && !holdsMessage(adapterCalled(conversation.adapter), own);
  return isStub ? kept : own;
}

/** Brings the kept transcript up to date, or puts it back if the program has lost its own. Gives the program's. */
export function keepTranscript(site: Site, name: TaskName, conversation: Conversation): string | undefined {
  const whole = wholeTranscript(site, name, conversation);
  const kept = keptPath(site, name, conversation);
  if (whole === undefined) return undefined;
  if (whole !== kept) {
    if (isSamePart(whole, kept) && !isUpToDate(kept, whole))
      duplicate(whole, kept, hostPath(site, 'staging'));
    return whole;
  }
  const own = transcriptOf(conversation) ?? conversation.transcript;
  if (own === null) return undefined;
  // With its old date, the next clean-up would take it again.
  fs.utimesSync(kept, new Date(), new Date());
  makeFolder(dirname(own));
  duplicate(kept, own, dirname(own));
  return own;
}

/** Keeps what no keeper has: one that was killed, or one of an earlier release. */
export function keepRestingTranscripts(site: Site): void {
  for (const identity of listFolder(hostPath(site, 'conversations'))) {
    const busId = `${site.host}.${identity}`;
    for (const task of tasksWithConversation(site, busId))
      bestEffort(() => {
        const conversation = conversationIfReadable(site, { busId, task });
        if (!conversation?.transcript || conversation.hasEnded) return;
        if (Date.now() - fs.statSync(conversation.transcript).mtimeMs > RESTING_MS)
          keepTranscript(site, { busId, task }, conversation);
      });
  }
}

/** Only then may one stand in for the other. */
function isSamePart(own: string, kept: string): boolean {
  return !isCompressed(own) && [undefined, partIdOf(kept)].includes(partIdOf(own));
}

function isUpToDate(kept: string, own: string): boolean {
  const [copy, source] = [ifPresent(() => fs.statSync(kept)), fs.statSync(own)];
  if (copy?.dev === source.dev && copy.ino === source.ino) return true;
  return copy?.size === source.size && copy.mtimeMs >= source.mtimeMs;
}

function duplicate(from: string, to: string, stagingFolder: string): void {
  const staged = join(stagingFolder, temporaryName());
  try {
    try {
      fs.linkSync(fs.realpathSync.native(from), staged);
    } catch (error) {
      if (!['EXDEV', 'EPERM'].includes(errnoOf(error) ?? '')) throw error;
      fs.copyFileSync(from, staged, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(staged, PRIVATE_FILE);
    }
    fs.renameSync(staged, to);
  } finally {
    bestEffort(() => fs.unlinkSync(staged));
  }
}
