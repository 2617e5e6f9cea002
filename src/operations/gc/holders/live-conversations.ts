import type { WorkplaceFile } from '../../../adapters/adapter.js';
import { ADAPTERS } from '../../../adapters/adapters.js';
import { errnoOf, messageOf, tolerate } from '../../../base/errors.js';
import { readEnvironment, readOpenFiles } from '../../../platform/invocation.js';
import { listPids } from '../../../platform/proc.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { realPathOf } from './borrowed.js';

/* A conversation may work in one folder while its process sits in another, as in Codex's daemon. */

export interface LiveConversation {
  /** As a reason names it. */
  holder: string;
  id?: string | undefined;
  cwd?: string | undefined;
}

export interface LiveConversations {
  found: LiveConversation[];
  /** Why one of this user's conversations may be anywhere. */
  doubts: string[];
}

/** Every conversation of a coding agent that a process has open, whoever started it. */
export function findLiveConversations(): LiveConversations {
  const result: LiveConversations = { found: [], doubts: [] };
  const own = new Map(Object.entries(process.env).map(([name, value = '']) => [name, value]));
  const ownHomes = Object.values(ADAPTERS).map((adapter) => realPathOf(adapter.home(own)));
  for (const pid of listPids()) {
    const environment = readEnvironment(pid) ?? own;
    const add = (program: string, { path, read }: WorkplaceFile): void => {
      const holder = `the ${program} conversation of pid ${pid}`;
      let problem = `${path} does not say where it works`;
      try {
        const metadata = tolerate(['ENOENT', 'ENOTDIR'], read);
        if (metadata !== 'unreadable') return void (metadata && result.found.push({ holder, ...metadata }));
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
        problem = messageOf(error);
      }
      // Like the open files that Linux hides, what cannot be read in another user's home blocks nothing.
      if (environment.get('HOME') === own.get('HOME') || ownHomes.some((home) => isInside(home, path)))
        result.doubts.push(`${holder} may work anywhere: ${problem}`);
    };
    const openFiles = [...new Set(readOpenFiles(pid))];
    for (const adapter of Object.values(ADAPTERS)) {
      const homes = [...new Set([adapter.home(environment), adapter.home(own)])];
      for (const file of adapter.workplaceFiles(pid, homes, openFiles)) add(adapter.title, file);
    }
  }
  return result;
}
