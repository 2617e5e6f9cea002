import fs from 'node:fs';
import { bestEffort } from '../base/errors.js';
import { LONGEST_TIMER_MS } from '../base/time.js';
import { hostPath, type Site } from '../catalog/paths.js';
import type { Observation } from '../observe/observation.js';
import { isOnOneLocalMount } from '../process/mounts.js';
import { readStat } from '../process/proc.js';
import { watchActivity } from './watches.js';

export interface RescanPeriods {
  intervalMs: number;
  /** Rescans are left out for up to this long while nothing happens. By default none is. */
  maxIntervalMs?: number | undefined;
}

export const DEFAULT_RESCAN_PERIODS = { intervalMs: 30_000, maxIntervalMs: 300_000 } as const;

/** Every command that acts on a task changes the journal. The others say who may supervise. */
const HOST_FILES = ['journal.jsonl', 'stamp.json', 'supervisor'] as const;

/** The rescan's timer. It leaves a rescan out if nothing has happened since the last, and any change would be announced. */
export class Rescans {
  private readonly timer: NodeJS.Timeout;
  private waitedMs = 0;
  /** As they were just before the last rescan. */
  private signs: string | undefined;
  /** Undefined unless the last rescan found that events can be relied on. */
  private keeperPids: number[] | undefined;

  constructor(
    private readonly site: Site,
    private readonly periods: RescanPeriods,
    private readonly rescan: () => void,
  ) {
    this.timer = setInterval(() => this.tick(), Math.min(periods.intervalMs, LONGEST_TIMER_MS));
  }

  /** `areSpecsPlain`: all were read, and none through a link, whose other end no watch covers. */
  noteFullPass({ agents, table, refusal, errors }: Observation, areSpecsPlain: boolean): void {
    this.keeperPids = undefined;
    if (!table || refusal || errors.length > 0 || !areSpecsPlain) return;
    bestEffort(() => {
      if (!isOnOneLocalMount(this.site.catalog)) return;
      const launches = [...agents.values()].flatMap((agent) => agent.launches);
      const keeperTags = new Set(launches.flatMap(({ record }) => record.claim?.keeperTag ?? []));
      this.keeperPids = [...keeperTags].flatMap((tag) => table.byTag.get(tag)?.[0]?.pid ?? []);
    });
  }

  close(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    const { intervalMs, maxIntervalMs = intervalMs } = this.periods;
    this.waitedMs += intervalMs;
    const before = this.signs;
    this.signs = undefined;
    let isQuiet = false;
    // What cannot be read is a reason to rescan.
    bestEffort(() => {
      this.signs = this.readSigns();
      isQuiet = this.signs === before && this.areKeepersWaiting();
    });
    if (isQuiet && this.waitedMs + intervalMs <= maxIntervalMs) return;
    this.waitedMs = 0;
    this.keeperPids = undefined;
    this.rescan();
  }

  private readSigns(): string {
    const stats = HOST_FILES.map((name) => fs.statSync(hostPath(this.site, name), { throwIfNoEntry: false }));
    return JSON.stringify([watchActivity(), stats.map((stat) => [stat?.ino, stat?.size, stat?.ctimeMs])]);
  }

  /** One that is paused or stuck announces no exit. */
  private areKeepersWaiting(): boolean {
    return this.keeperPids?.every((pid) => readStat(pid)?.state === 'S') ?? false;
  }
}
