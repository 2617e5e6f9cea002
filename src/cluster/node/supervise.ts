import fs from 'node:fs';
import { join } from 'node:path';
import { BUILD } from '../../base/build-info.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { upWithDing } from '../../ding/up-with-ding.js';
import { prepareHost } from '../../observe/start-up.js';
import { requireTagging } from '../../process/prlimit.js';
import { DEFAULT_RESCAN_PERIODS } from '../../supervisor/rescans.js';
import { Nomad } from '../nomad/http.js';
import type { Settings } from '../nomad/settings.js';
import { awaitVariable } from '../nomad/variables.js';
import { EXITS } from '../placement/job.js';
import type { Entry } from '../store/entry.js';
import { agentPath } from '../store/names.js';
import { claim, noteLeft, readEntry } from '../store/store.js';
import { evict } from './hand-over.js';
import { keepTrying, log } from './keep-trying.js';
import { takeIn } from './mirror.js';
import { PostOffice } from './post-office.js';
import { type Self, siteOf } from './self.js';

/** The Task API needs no certificate, and takes the task's own identity. */
function taskSettings({ secretsFolder, namespace }: Self): Settings {
  const socketPath = join(secretsFolder, 'api.sock');
  return {
    label: socketPath,
    isSecure: false,
    connection: { socketPath },
    query: { namespace },
    token: () => ifPresent(() => fs.readFileSync(join(secretsFolder, 'nomad_token'), 'utf8').trim()),
  };
}

/** The process of an agent's job. It follows the variable, and supervises the agent once that names this node. */
export class NodeSupervisor {
  private readonly over = new AbortController();
  private readonly nomad: Nomad;
  private serving: Promise<unknown> | undefined;
  private exitCode = 0;

  constructor(private readonly self: Self) {
    this.nomad = new Nomad(taskSettings(self), this.over.signal);
  }

  /** Returns when `signal` aborts or it cannot serve, with the exit code. Tasks run on. */
  async run(signal: AbortSignal): Promise<number> {
    const { nomad, self } = this;
    // Before any claim, so that no agent is bound to a node that cannot run it.
    requireTagging();
    signal.addEventListener('abort', () => this.over.abort());
    let index = 0;
    // A cluster that does not answer is never an order to stop.
    await keepTrying(this.over.signal, async () => {
      try {
        const reached = await awaitVariable(nomad, agentPath(self.busId), index);
        await this.obey(await readEntry(nomad, self.busId));
        index = reached;
      } catch (error) {
        if (index === 0 && !this.serving && error instanceof TenureError && error.code === 'denied')
          return this.giveUp(EXITS.denied, 'This task may not use its variables; see nomad/supervisor.hcl.');
        throw error;
      }
    });
    await this.serving;
    return this.exitCode;
  }

  private async obey(entry: Entry | undefined): Promise<void> {
    const { nomad, self } = this;
    // A variable that is gone orders nothing, like a deleted spec.
    if (!entry) return;
    const { record, node } = entry;
    if (record.incarnation !== self.incarnation) return this.leave(entry);
    if (record.isRemoved) return;
    if (node === null) {
      if (entry.agent?.desiredState !== 'running') return;
      if (record.writtenBy !== BUILD.version)
        return this.giveUp(EXITS.otherVersion, `This is tenure ${BUILD.version}, not ${record.writtenBy}.`);
      await claim(nomad, self.incarnation, self.node);
      return this.obey(await readEntry(nomad, self.busId));
    }
    // Nomad then tries another node, and so finds its way back if the job is not pinned yet.
    if (node.id !== self.node.id)
      return this.giveUp(EXITS.wrongNode, `${self.busId} belongs on ${node.name}.`);
    // Only a read from after the claim will do: an unpublish that saw no claim may have come between.
    const current = record.node ? entry : await readEntry(nomad, self.busId);
    if (current?.record.incarnation !== self.incarnation || current.record.isRemoved) return;
    const site = this.siteFor(current);
    await takeIn(site, self.busId, current);
    this.serving ??= this.serve(site);
  }

  private siteFor({ record }: Entry): Site {
    return siteOf(this.self, { ...this.self, host: record.host });
  }

  private async serve(site: Site): Promise<void> {
    const { signal } = this.over;
    const office = new PostOffice(this.nomad, site, this.self);
    const result = await upWithDing({
      ...site,
      mode: 'resident',
      ...DEFAULT_RESCAN_PERIODS,
      takeOver: false,
      pluginGraceMs: null,
      signal,
      onStart: () => log(`serving ${this.self.busId} from ${site.catalog}`),
      onChange: ({ type, runtimeId, message }) => log(`${type} ${runtimeId ?? ''} ${message}`),
      onDingFailure: (agent, message) => log(`${agent}: ${message}`),
      alongside: () => office.open(signal),
    });
    if (result.status === 'error') this.giveUp(1, result.message);
  }

  /** After a take-over, a machine that comes back ends what it still runs. */
  private async leave(entry: Entry): Promise<void> {
    const { busId, incarnation, node } = this.self;
    if (!entry.record.abandoned?.some((berth) => berth.incarnation === incarnation)) return;
    const site = this.siteFor(entry);
    // With no catalog, the agent never ran here.
    if (ifPresent(() => fs.statSync(site.catalog))) {
      // A proof needs the stamp, which a supervisor may not have come to write.
      prepareHost(site, false);
      const result = await evict(site, busId, entry.index, {});
      if (result.status !== 'removed' && result.status !== 'unchanged')
        throw new TenureError(
          'runtime-unknown',
          'message' in result ? result.message : `${busId} has not ended`,
        );
    }
    await noteLeft(this.nomad, incarnation, node);
    log(`${busId} was taken over, and has ended here`);
  }

  private giveUp(exitCode: number, reason: string): void {
    log(reason);
    this.exitCode = exitCode;
    this.over.abort();
  }
}
