import { dirname } from 'node:path';
import { errorOf } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { hostPath, privateFolder, type Site } from '../../catalog/paths.js';
import { FolderWatches } from '../../platform/watches.js';

const TELLING_ENTRIES = ['stamp.json', 'tasks', 'history', 'prompts', 'over-budget'];

export interface HostListener {
  task: (site: Site, runtimeId: string) => void;
  prompts: (busId: string) => void;
  supervisor: () => void;
  /** A folder has come or gone, so the watches must be set again and everything read. */
  layout: () => void;
  cannotWatch: (path: string, error: Error) => void;
}

/** Watches what tenure stores about launches and prompts. Every watch is set before the read that it guards. */
export class HostWatches {
  private readonly watches: FolderWatches;

  constructor(private readonly listener: HostListener) {
    this.watches = new FolderWatches(listener.cannotWatch);
  }

  watchForHosts(site: Site): void {
    const { watches, listener } = this;
    const stored = privateFolder(site.catalog);
    watches.watch(site.catalog, (name) => (name === null || name === '.tenure') && listener.layout());
    watches.watch(stored, (name) => (name === null || name === 'hosts') && listener.layout());
    watches.watch(`${stored}/hosts`, listener.layout);
  }

  watchHost(site: Site): void {
    const { watches, listener } = this;
    const onTask = (name: string | null): void =>
      name === null ? listener.layout() : listener.task(site, name);
    watches.watch(dirname(hostPath(site, 'tasks')), (name) => {
      if (name === 'supervisor') listener.supervisor();
      else if (name === null || TELLING_ENTRIES.includes(name)) listener.layout();
    });
    watches.watch(hostPath(site, 'tasks'), onTask);
    watches.watch(hostPath(site, 'history'), (name) => onTask(name?.replace(/\.json$/, '') ?? null));
    for (const runtimeId of listFolder(hostPath(site, 'tasks'))) this.watchTask(site, runtimeId);
    watches.watch(hostPath(site, 'over-budget'), (name) =>
      name === null ? listener.layout() : listener.prompts(`${site.host}.${name}`),
    );
    watches.watch(hostPath(site, 'prompts'), (name) =>
      name === null ? listener.layout() : this.notePrompts(site, name),
    );
    for (const identity of listFolder(hostPath(site, 'prompts'))) this.watchPrompts(site, identity);
  }

  /** A record gains a line when its launch starts, is stopped and exits. */
  watchTask(site: Site, runtimeId: string): void {
    this.watches.watch(hostPath(site, 'tasks', runtimeId), () => this.listener.task(site, runtimeId));
  }

  close(): void {
    this.watches.close();
  }

  /** A keeper tells of activity only, and a queue changes also while none runs. */
  private watchPrompts(site: Site, identity: string): void {
    const folder = hostPath(site, 'prompts', identity);
    const onEvent = (): void => this.notePrompts(site, identity);
    this.watches.watch(folder, onEvent);
    const failure = errorOf(() =>
      listFolder(folder).forEach((task) => this.watches.watch(`${folder}/${task}`, onEvent)),
    );
    if (failure) this.listener.cannotWatch(folder, failure);
  }

  private notePrompts(site: Site, identity: string): void {
    this.watchPrompts(site, identity);
    this.listener.prompts(`${site.host}.${identity}`);
  }
}
