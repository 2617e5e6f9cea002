import fs from 'node:fs';
import { ifPresent, TenureError } from '../base/errors.js';
import { listFolder, makeFolder, replaceFile, syncFolder, writeFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { hostPath, identityOf, type Site } from '../catalog/paths.js';
import { adapterCalled } from './adapters.js';
import { CONVERSATION, type Conversation } from './conversation.js';
import { partIdOf } from './transcript-file.js';

/*
 * Each task's latest conversation, kept by its keeper. The file outlives unpublish, so that the transcript
 * can still be found. An empty file beside it, named for the launch, says that it is not to be resumed.
 */

const FORMAT = new StoredFormat(1, CONVERSATION);
const FILE = 'conversation.json';
const ENDED = '.ended';
const UNKNOWN = '.unknown';
const KEPT = '.jsonl';

export interface TaskName {
  busId: string;
  task: string;
}

function pathOf(site: Site, { busId, task }: TaskName, ...name: string[]): string {
  return hostPath(site, 'conversations', identityOf(site, busId), task, ...name);
}

/** Where tenure keeps the transcript of a task's latest conversation. */
export function keptPath(site: Site, name: TaskName, conversation: Conversation): string {
  return pathOf(site, name, keptName(conversation));
}

/** Named for the part, so that an earlier one is never put back in its place. */
function keptName({ id, transcript }: Conversation): string {
  return (partIdOf(transcript ?? '') ?? id) + KEPT;
}

/** The names of the agent's tasks that have had a conversation. */
export function tasksWithConversation(site: Site, busId: string): string[] {
  return listFolder(hostPath(site, 'conversations', identityOf(site, busId)));
}

export function readConversation(
  site: Site,
  name: TaskName,
): (Conversation & { hasEnded: boolean }) | undefined {
  const entries = listFolder(pathOf(site, name));
  if (entries.some((entry) => entry.endsWith(UNKNOWN) && !entries.includes(entry.replace(UNKNOWN, ENDED))))
    throw new TenureError(
      'unknown-transcript',
      `${name.busId} was prompted, but tenure could not find out in which conversation; its program may be newer than its profile`,
    );
  const path = pathOf(site, name, FILE);
  const stored = FORMAT.read(path);
  if (stored === 'missing') return undefined;
  if (stored === 'damaged') throw new TenureError('io', `${path} is damaged`);
  return { ...stored, hasEnded: entries.includes(stored.tag + ENDED) };
}

/** For work that must go on without it. The hold of the task's next launch says what is wrong. */
export function conversationIfReadable(site: Site, name: TaskName): ReturnType<typeof readConversation> {
  try {
    return readConversation(site, name);
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    return undefined;
  }
}

export function writeConversation(site: Site, name: TaskName, conversation: Conversation): void {
  makeFolder(pathOf(site, name));
  const stagingFolder = hostPath(site, 'staging');
  replaceFile(pathOf(site, name, FILE), FORMAT.encode(conversation), { durable: true, stagingFolder });
  const current = [conversation.tag + ENDED, keptName(conversation)];
  for (const entry of listFolder(pathOf(site, name)))
    if ([UNKNOWN, ENDED, KEPT].some((suffix) => entry.endsWith(suffix)) && !current.includes(entry))
      fs.rmSync(pathOf(site, name, entry), { force: true });
}

/** So that the next launch is held, and does not start afresh in silence. */
export function noteUnknownConversation(site: Site, name: TaskName, tag: string): void {
  makeFolder(pathOf(site, name));
  writeFile(pathOf(site, name, tag + UNKNOWN), '');
}

/** Makes the next launch start afresh, whatever the launches in `liveTags` still write. */
export function endConversation(site: Site, name: TaskName, liveTags: string[] = []): void {
  const stored = FORMAT.read(pathOf(site, name, FILE));
  if (stored === 'damaged') fs.unlinkSync(pathOf(site, name, FILE));
  for (const entry of listFolder(pathOf(site, name)))
    if (entry.endsWith(UNKNOWN)) fs.rmSync(pathOf(site, name, entry), { force: true });
  const tags = typeof stored === 'string' ? liveTags : [stored.tag, ...liveTags];
  if (tags.length === 0) return;
  makeFolder(pathOf(site, name));
  for (const tag of tags) writeFile(pathOf(site, name, tag + ENDED), '');
  syncFolder(pathOf(site, name));
}

/** So that another agent of the same name inherits none. */
export function endConversationsOf(site: Site, busId: string): void {
  for (const task of tasksWithConversation(site, busId)) endConversation(site, { busId, task });
}

/** Undefined if the program has written none, or it is gone. */
export function transcriptOf({ adapter, id, home, transcript }: Conversation): string | undefined {
  if (transcript !== null && ifPresent(() => fs.statSync(transcript))) return transcript;
  return adapterCalled(adapter).findTranscript(home, id, transcript);
}

/** It may have been rewound while no keeper looked. This searches the program's folders, so it is not for a loop. */
export function withLatestPart<Found extends Conversation>(conversation: Found): Found {
  const { adapter, id, home, transcript } = conversation;
  if (transcript === null || !adapterCalled(adapter).findPart) return conversation;
  const latest = adapterCalled(adapter).findTranscript(home, id, transcript);
  return latest && partIdOf(latest) !== partIdOf(transcript)
    ? { ...conversation, transcript: latest }
    : conversation;
}
