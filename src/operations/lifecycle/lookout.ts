import { gathering } from '../../base/gather.js';
import { remembered } from '../../base/memory.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { ScanMemory } from '../../platform/scan-memory.js';
import { pickUpOutput } from '../../runtime/exec/unread-output.js';
import type { Launch } from '../../runtime/judge.js';
import { KeeperPool } from '../../runtime/keeper/pool.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import type { FullObservation, Observation } from '../../runtime/observe/observation.js';
import { observe, observeFully } from '../../runtime/observe/observe.js';
import { Stopper } from '../../runtime/stopper.js';

interface Glance {
  busId: string;
  runtimeIds: readonly string[] | undefined;
}

const lookouts = new WeakMap<SpecReader, Lookout>();

/** A command has one reader for each host, and so one lookout. */
export function lookoutOf(reader: SpecReader): Lookout {
  return remembered(lookouts, reader, () => new Lookout(reader.site));
}

/** Observes a host for one command. Agents that are asked about together share one read of the records and processes. */
export class Lookout {
  readonly stopper: Stopper;
  readonly memory = new ScanMemory();
  private readonly glances = new WeakMap<Declarations, (glance: Glance) => Promise<Observation>>();
  private readonly searches = new WeakMap<Declarations, (busId: string) => Promise<FullObservation>>();

  constructor(readonly site: Site) {
    this.stopper = new Stopper(site);
  }

  /** No proof of absence. With `runtimeIds`, it may read only their records and those of the declared tasks. */
  glance(declarations: Declarations, busId: string, runtimeIds?: readonly string[]): Promise<Observation> {
    const { site, stopper, memory } = this;
    const glanceAt = (asked: Glance[]): Promise<Observation> =>
      observe(site, declarations, {
        busIds: asked.map((one) => one.busId),
        onlyRuntimeIds: asked.every((one) => one.runtimeIds)
          ? asked.flatMap((one) => one.runtimeIds ?? [])
          : undefined,
        stopper,
        memory,
      });
    return remembered(this.glances, declarations, () => gathering(glanceAt))({ busId, runtimeIds });
  }

  observeFully(declarations: Declarations, busId: string): Promise<FullObservation> {
    return remembered(this.searches, declarations, () =>
      gathering((busIds) => observeFully(this.site, declarations, busIds, this.stopper)),
    )(busId);
  }

  /** Has a keeper read the output of launches whose own has gone. */
  readonly pickUpOutput = gathering(async (unread: Launch[][]) => {
    const pool = new KeeperPool(this.site, {
      taskExited: () => undefined,
      keeperCameOrWent: () => undefined,
    });
    await pickUpOutput(pool, unread.flat()).finally(() => pool.close());
  });
}
