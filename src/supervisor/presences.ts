import { dirname } from 'node:path';
import { bestEffort } from '../base/errors.js';
import { makeFolder } from '../base/files.js';
import { identityOf } from '../catalog/paths.js';
import { renewPresence, startPresence, statusPath } from '../catalog/presence.js';
import { symlinkOnTheWay } from '../catalog/spec-file.js';
import { wasPutToSleep } from '../runtime/sleep/sleeping.js';
import type { AgentResult } from './reconcile/reconciler.js';

const CHECK_EVERY_MS = 60_000;

/** Keeps the presence of each live agent from expiring. If that fails, the word expires, which shows. */
export class Presences {
  private readonly paths = new Map<string, string>();
  private readonly timer = setInterval(() => {
    for (const path of this.paths.values()) bestEffort(() => renewPresence(path));
  }, CHECK_EVERY_MS).unref();

  set({ agent: { busId, specStatus, launches, site }, declarations, events }: AgentResult): void {
    const isLive =
      launches.some(({ state, record }) => state === 'running' || wasPutToSleep(record)) ||
      events.some(({ type }) => type === 'launched');
    // A broken spec stops nothing.
    if (isLive && (specStatus.kind === 'broken' || specStatus.kind === 'duplicated')) {
      const id = { busId, host: site.host, identity: identityOf(site, busId) };
      const path = this.paths.get(busId) ?? statusPath(declarations, id);
      this.paths.set(busId, path);
      return bestEffort(() => renewPresence(path));
    }
    if (!isLive || specStatus.kind !== 'valid' || specStatus.agent.desiredState !== 'running')
      return void this.paths.delete(busId);
    const path = statusPath(declarations, specStatus.agent);
    this.paths.set(busId, path);
    bestEffort(() => {
      if (renewPresence(path) || !specStatus.agent.ding || symlinkOnTheWay(site.catalog, path)) return;
      // An agent that shares a spec file has no folder of its own until now.
      if (dirname(path) !== dirname(specStatus.path)) makeFolder(dirname(path));
      startPresence(path);
    });
  }

  close(): void {
    clearInterval(this.timer);
  }
}
