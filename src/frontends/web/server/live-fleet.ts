import { EventEmitter, once } from 'node:events';
import { loadBundle } from '../../../base/build-info.js';
import { sleep } from '../../../base/time.js';
import type * as Cluster from '../../../cluster/api.js';
import type { Context } from '../../../operations/table/operation.js';
import { ChangeGauge } from '../../../operations/watch/changes.js';
import { Fleet } from '../../../operations/watch/fleet.js';
import { type FleetSource, readFirst } from '../../../operations/watch/source.js';
import type { FleetMessage, LiveAgent } from '../messages.js';
import { toLiveAgent } from './live-agent.js';
import type { Sink } from './sinks.js';

// One event makes several changes within this time.
const GATHER_MS = 15;

interface Snapshot extends Omit<FleetMessage, 'type' | 'agents'> {
  agents: { agent: LiveAgent; json: string }[];
}

/** One watch on the fleet, for all clients. */
export class LiveFleet {
  readonly source: FleetSource;
  readonly ready: Promise<void>;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly gauge: ChangeGauge;
  private snapshot: Snapshot | undefined;

  constructor(context: Context) {
    const { site, isCluster, environment } = context;
    const changed = (): void => {
      this.snapshot = undefined;
      this.changes.emit('change');
    };
    this.gauge = new ChangeGauge(environment, changed);
    this.source = isCluster
      ? new (loadBundle<typeof Cluster>('cluster').ClusterFleet)(context, changed)
      : new Fleet(site, environment, changed);
    this.ready = readFirst(this.source, context.signal);
  }

  /** A client that is behind gets nothing until it has read, and then all that has changed meanwhile, as one message. */
  async tell(sink: Sink): Promise<void> {
    let known = new Map<string, string>();
    let knownRest = '';
    while (!sink.closed.aborted) {
      const snapshot = (this.snapshot ??= this.look());
      const { agents, ...rest } = snapshot;
      const changed = agents.flatMap(({ agent, json }) => (known.get(agent.id) === json ? [] : agent));
      if (changed.length > 0 || JSON.stringify(rest) !== knownRest)
        await sink.send({ type: 'fleet', agents: changed, ...rest });
      known = new Map(agents.map(({ agent, json }) => [agent.id, json]));
      knownRest = JSON.stringify(rest);
      if (this.snapshot === snapshot)
        await Promise.allSettled([once(this.changes, 'change', { signal: sink.closed })]);
      await sleep(GATHER_MS);
    }
  }

  /** After a change that no agent's state tells of, such as a merge. */
  measureAgain(): void {
    this.gauge.doubtAll();
  }

  close(): Promise<void> {
    this.gauge.close();
    return this.source.close();
  }

  private look(): Snapshot {
    const { rows, errors, hasSupervisor, site } = this.source;
    this.gauge.noteShown(rows);
    const agents = rows.map((row) => toLiveAgent(row, site.host, this.gauge.of(row)));
    return {
      order: rows.map(({ id }) => id),
      agents: agents.map((agent) => ({ agent, json: JSON.stringify(agent) })),
      errors,
      hasSupervisor,
    };
  }
}

/** The fleet is watched only while a client looks. */
export class FleetOnDemand {
  current: LiveFleet | undefined;
  private users = 0;

  constructor(private readonly context: Context) {}

  async use(work: (fleet: LiveFleet) => Promise<void>): Promise<void> {
    const fleet = (this.current ??= new LiveFleet(this.context));
    this.users += 1;
    try {
      await fleet.ready;
      await work(fleet);
    } finally {
      if ((this.users -= 1) === 0) {
        this.current = undefined;
        await fleet.close();
      }
    }
  }
}
