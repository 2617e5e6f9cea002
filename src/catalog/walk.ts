import fs from 'node:fs';
import { errorOf, ifPresent, messageOf } from '../base/errors.js';
import { SPEC_FILE_NAME } from '../spec/defaults.js';

export const SETS_FOLDER = '.tenure-sets';
const NEVER_SEARCHED = new Set(['.git', '.tenure', SETS_FOLDER, '.st2']);
/** Skipped too, except as the name of a host or a seat. */
export const RESERVED_FOLDERS = new Set(['node_modules', 'resources', 'inbox', 'archive']);
const RESERVED_AT_ROOT = new Set(['logs', 'pty', '_templates']);
export const OTHER_FORMATS = new Set(['agent.toml', 'agent.json']);
const SEAT_DEPTH = 3;

export interface FailedRead {
  path: string;
  message: string;
}

export interface Walk {
  /** Relative to the catalog, sorted. */
  files: string[];
  /** Every `agents/<host>/<identity>` folder, filled or not. */
  seats: { host: string; identity: string }[];
  unreadable: FailedRead[];
}

/** Told of each folder just before it is listed, so that a watch set there misses nothing. */
export type FolderVisitor = (path: string, isSeat: boolean) => void;

/** Whether a folder of this name at the catalog's root has a meaning of its own. */
export function isReservedAtRoot(name: string): boolean {
  return name === 'agents' || RESERVED_AT_ROOT.has(name) || isSpecName(name, false);
}

export function isSpecName(name: string, inSeat: boolean): boolean {
  if (name === SPEC_FILE_NAME || OTHER_FORMATS.has(name)) return true;
  // Editors' lock and recovery files start with . or #.
  return !inSeat && name.endsWith('.kdl') && !/^[.#]/.test(name);
}

export function walkCatalog(catalog: string, visit?: FolderVisitor): Walk {
  const walk: Walk = { files: [], seats: [], unreadable: [] };

  const search = (parts: string[]): void => {
    const path = [catalog, ...parts].join('/');
    const underAgents = parts[0] === 'agents';
    const isSeat = underAgents && parts.length === SEAT_DEPTH;
    try {
      visit?.(path, isSeat);
      const list = (): fs.Dirent[] => fs.readdirSync(path, { withFileTypes: true });
      const entries = parts.length === 0 ? list() : ifPresent(list);
      if (entries === undefined) return;
      if (isSeat) walk.seats.push({ host: parts[1] ?? '', identity: parts[2] ?? '' });
      const has = (name: string): boolean => entries.some((entry) => entry.name === name);
      if (parts.length > 0 && !underAgents && has('.git')) return;

      const besideSpec = has(SPEC_FILE_NAME);
      for (const entry of entries) {
        const below = [...parts, entry.name];
        // Whatever bears this name is meant as a spec, and a folder or FIFO is reported as a bad one.
        if (entry.name === SPEC_FILE_NAME || (!entry.isDirectory() && isSpecName(entry.name, isSeat)))
          walk.files.push(below.join('/'));
        else if (!isSeat && isSearched(entry, below, besideSpec, `${path}/${entry.name}`)) search(below);
      }
    } catch (error) {
      walk.unreadable.push({ path, message: `${path} cannot be read: ${messageOf(error)}` });
    }
  };

  search([]);
  walk.files.sort();
  return walk;
}

function isSearched(entry: fs.Dirent, parts: string[], besideSpec: boolean, path: string): boolean {
  if (NEVER_SEARCHED.has(entry.name)) return false;
  if (parts[0] === 'agents') {
    // A file in place of agents/ is entered too, so that it fails rather than reads as empty.
    if (parts.length === 1 || entry.isDirectory()) return true;
    // Links are followed only down to a seat, which rules out cycles.
    return entry.isSymbolicLink() && mayBeFolder(path);
  }
  if (!entry.isDirectory() || besideSpec || RESERVED_FOLDERS.has(entry.name)) return false;
  return !(parts.length === 1 && RESERVED_AT_ROOT.has(entry.name));
}

/** A link that cannot be followed is entered, so that it is reported without hiding its neighbours. */
function mayBeFolder(path: string): boolean {
  let isFolder = false;
  return errorOf(() => (isFolder = ifPresent(() => fs.statSync(path))?.isDirectory() ?? false))
    ? true
    : isFolder;
}
