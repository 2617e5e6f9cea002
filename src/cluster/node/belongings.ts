import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import {
  readConversation,
  tasksWithConversation,
  transcriptOf,
  withLatestPart,
} from '../../adapters/conversations.js';
import { ifPresent } from '../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import type { Site } from '../../catalog/paths.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { gitLines } from '../../operations/gc/git/ask.js';
import { waitingIn } from '../../runtime/prompts/settling.js';
import { promptsFolder, PromptStore } from '../../runtime/prompts/store.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { renderSubject } from '../../supervisor/launch/rendering.js';
import { AddressBook, type Address } from '../../supervisor/mail/addresses.js';
import { declarationIn, type Version } from '../store/entry.js';
import { type PackedFile, unpack } from '../store/files.js';
import { specPathOf } from './mirror.js';

/* What an agent has on its node: what a move carries, and what it cannot. */

const CARRIED = ['resources', 'status'];
const MOST_CARRIED_BYTES = 64 * 1024 * 1024;

export interface Luggage {
  /** With paths from the catalog. */
  files: PackedFile[];
  /** What exists only on this node, and is not among the files. */
  leftBehind: { path: string; what: string }[];
}

/** The people whom the agent has answered. */
async function guestsOf(site: Site): Promise<Address[]> {
  return (await AddressBook.open(site)).all().filter(({ standing }) => standing === 'guest');
}

/** `text` is null for a file that is damaged. */
export async function unreadByGuests(
  site: Site,
): Promise<{ to: string; filename: string; path: string; text: string | null }[]> {
  return (await guestsOf(site)).flatMap(({ name: to, mailbox }) =>
    mailbox.unread().flatMap((filename) => {
      const read = mailbox.inbox.read(filename);
      const text = read?.problem === null ? String(read.bytes) : null;
      return read ? { to, filename, path: mailbox.inbox.pathOf(filename), text } : [];
    }),
  );
}

/** Its mail, context, links and presence, and the mail of those whom it has answered. */
export async function carriedPaths(site: Site, busId: string): Promise<string[]> {
  const seat = dirname(specPathOf(site, busId));
  return [...CARRIED.map((name) => join(seat, name)), ...(await guestsOf(site)).map(({ folder }) => folder)];
}

/** The files stay here too. */
export async function packLuggage(site: Site, busId: string, version: Version): Promise<Luggage> {
  const leftBehind = [...conversationsOf(site, busId), ...(await workOf(site, busId, version))];
  const files: PackedFile[] = [];
  let roomBytes = MOST_CARRIED_BYTES;
  const add = (path: string): void => {
    const stat = lstatIfPresent(path);
    if (stat?.isDirectory()) {
      files.push({ path: relative(site.catalog, path), file: null });
      // The inbox first, since unread mail matters most.
      const names = listFolder(path).sort((a, b) => Number(b === 'inbox') - Number(a === 'inbox'));
      for (const name of names) add(join(path, name));
    } else if (stat?.isFile() && stat.size <= roomBytes) {
      roomBytes -= stat.size;
      // An agent that still runs may have just moved it.
      const base64 = ifPresent(() => fs.readFileSync(path, 'base64'));
      if (base64 !== undefined)
        files.push({ path: relative(site.catalog, path), file: { base64, mode: stat.mode & 0o700 } });
    } else if (stat) leftBehind.push({ path, what: 'a link, a special file or too large a file' });
  };
  (await carriedPaths(site, busId)).forEach(add);
  return { files, leftBehind };
}

/** How many prompts wait. They were written for this node's conversation, so a move does not carry them. */
export function countWaiting(site: Site, busId: string): number {
  const tasks = listFolder(promptsFolder(site, busId));
  return tasks.flatMap((task) => waitingIn(new PromptStore(site, { busId, task }).list())).length;
}

function conversationsOf(site: Site, busId: string): Luggage['leftBehind'] {
  return tasksWithConversation(site, busId).flatMap((task) => {
    const conversation = readConversation(site, { busId, task });
    if (!conversation?.isPrompted) return [];
    return { path: transcriptOf(withLatestPart(conversation)) ?? conversation.home, what: 'a conversation' };
  });
}

async function workOf(site: Site, busId: string, version: Version): Promise<Luggage['leftBehind']> {
  const specPath = specPathOf(site, busId);
  const seat = dirname(specPath);
  const { agent } = await declarationIn(version);
  const workspace = agent?.workspace ? renderSubject(site, agent, specPath).workspace : seat;
  const assets = new Map(version.assets.map(unpack).map(({ path, file }) => [join(seat, path), file]));
  const known = [workspace, ...[SPEC_FILE_NAME, ...CARRIED].map((name) => join(seat, name))];
  const ownFilesIn = (folder: string): string[] =>
    listFolder(folder).flatMap((name) => {
      const path = join(folder, name);
      const stat = known.includes(path) ? undefined : lstatIfPresent(path);
      const asset = assets.get(path);
      if (!stat || (asset && stat.isFile() && digestOnDisk(path) === asset.sha256)) return [];
      return asset === null && stat.isDirectory() ? ownFilesIn(path) : path;
    });
  const inSeat = ownFilesIn(seat).map((path) => ({ path, what: 'made or changed on the node' }));
  const what = workspace === seat ? undefined : await unsavedIn(workspace);
  return what === undefined ? inSeat : [{ path: workspace, what }, ...inSeat];
}

async function unsavedIn(workspace: string): Promise<string | undefined> {
  const names = listFolder(workspace);
  if (!names.includes('.git')) return names.length > 0 ? 'a workspace that is no git checkout' : undefined;
  const changes = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none'];
  if ((await gitLines(workspace, changes)).length > 0) return 'uncommitted changes';
  const commits = [
    'rev-list',
    '-1',
    '--ignore-missing',
    'HEAD',
    'refs/stash',
    '--branches',
    '--not',
    '--remotes',
    '--',
  ];
  return (await gitLines(workspace, commits)).length > 0 ? 'unpushed commits or a stash' : undefined;
}
