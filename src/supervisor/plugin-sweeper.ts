import { messageOf } from '../base/errors.js';
import { LONGEST_TIMER_MS } from '../base/time.js';
import type { Site } from '../catalog/paths.js';
import { SpecReader } from '../runtime/observe/discover.js';
import { listGenerations } from './plugins/generations.js';
import { listPlugins } from './plugins/layout.js';
import { Leases } from './plugins/leases.js';
import { blockersOfGeneration, removeGeneration } from './plugins/remove.js';
import { type Change, noteOnHost } from './reconcile/report.js';

const LOCK_PATIENCE_MS = 1000;

/** The supervisor's own removal of plugin generations that are superseded, past the grace and unleased. */
export class PluginSweeper {
  private isSweeping = false;
  private failures = new Set<string>();

  constructor(
    private readonly site: Site,
    private readonly graceMs: number,
    private readonly onChange: (change: Change) => void,
  ) {}

  /** Sweeps until the returned function is called. A sweep that is cut short leaves only staging. */
  repeat(intervalMs: number): () => void {
    const first = setImmediate(() => void this.sweep());
    const timer = setInterval(() => void this.sweep(), Math.min(intervalMs, LONGEST_TIMER_MS));
    return () => {
      clearImmediate(first);
      clearInterval(timer);
    };
  }

  /** A failure is told once and tried again next time. It harms no task, so it fails no run. */
  async sweep(): Promise<void> {
    if (this.isSweeping) return;
    this.isSweeping = true;
    const failures = new Set<string>();
    const failed = (error: unknown): void => void failures.add(messageOf(error));
    try {
      for (const name of listPlugins(this.site.catalog)) await this.sweepPlugin(name, failed).catch(failed);
    } catch (error) {
      failed(error);
    }
    for (const failure of failures)
      if (!this.failures.has(failure))
        this.onChange(noteOnHost(`old plugin generations were not swept: ${failure}`));
    this.failures = failures;
    this.isSweeping = false;
  }

  private async sweepPlugin(name: string, failed: (error: unknown) => void): Promise<void> {
    const { site, graceMs } = this;
    const due = listGenerations(site.catalog, name).filter(
      ({ supersededAtMs }) => supersededAtMs !== null && supersededAtMs + graceMs <= Date.now(),
    );
    if (due.length === 0) return;
    // This check only avoids taking the lock for nothing. The removal checks again under it.
    const leases = new Leases(site.catalog);
    const reader = new SpecReader(site);
    for (const generation of due) {
      if (blockersOfGeneration(generation, leases, graceMs).length > 0) continue;
      const options = { graceMs, lockTimeoutMs: LOCK_PATIENCE_MS };
      const blockers = await removeGeneration(reader, name, generation.id, options).catch(failed);
      if (blockers?.length === 0)
        this.onChange(noteOnHost(`removed generation ${generation.id} of the plugin ${name}`));
    }
  }
}
