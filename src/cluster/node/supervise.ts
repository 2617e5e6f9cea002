import fs from 'node:fs';
import { join } from 'node:path';
import { BUILD } from '../../base/build-info.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { PRIVATE_FOLDER } from '../../base/files.js';
import type { Site } from '../../catalog/paths.js';
import { requireTagging } from '../../platform/prlimit.js';
import { supervise } from '../../supervisor/up.js';
import { describeBuild } from '../calls/lines.js';
import { Nomad } from '../nomad/http.js';
import { keepTrying } from '../nomad/keep-trying.js';
import type { Settings } from '../nomad/settings.js';
import { awaitVariable } from '../nomad/variables.js';
import { EXITS } from '../placement/job.js';
import type { Entry } from '../store/entry.js';
import { agentPath } from '../store/names.js';
import { claim, claimFolder, noteLeft, readDeclared, readEntry } from '../store/store.js';
import { hasEnded, leave } from './hand-over.js';
import { log } from './log.js';
import { takeIn } from './mirror.js';
import { PostOffice } from './post-office.js';
import { endPredecessor } from './predecessor.js';
import { catalogsFolder, type Self, siteOf } from './self.js';
import { takeToken } from './token.js';

/** The Task API needs no certificate, and takes the task's own identity. */
function taskSettings({ secretsFolder, namespace, agentKey }: Self): Settings {
  const socketPath = join(secretsFolder, 'api.sock');
  return {
    label: socketPath,
    isSecure: false,
    connection: { socketPath },
    query: { namespace },
    token: takeToken(secretsFolder),
    agentKey,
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
    // It holds every catalog that this node has had, whoever made them.
    ifPresent(() => fs.chmodSync(catalogsFolder(), PRIVATE_FOLDER));
    signal.addEventListener('abort', () => this.over.abort());
    let wasLetIn = false;
    // A cluster that does not answer is never an order to stop.
    await keepTrying(
      this.over.signal,
      async (after) => {
        try {
          const reached = await awaitVariable(nomad, agentPath(self.busId), after);
          await this.obey(await readEntry(nomad, self.busId));
          wasLetIn = true;
          return reached;
        } catch (error) {
          if (!wasLetIn && !this.serving && error instanceof TenureError && error.code === 'denied')
            this.giveUp(EXITS.denied, 'This task may not use its variables; see nomad/supervisor.hcl.');
          throw error;
        }
      },
      log,
    );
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
      if (record.protocol !== BUILD.clusterProtocol)
        return this.giveUp(
          EXITS.otherVersion,
          `This is ${describeBuild()}, not ${describeBuild(record.writtenBy, record.protocol ?? null)}.`,
        );
      await claim(nomad, self.incarnation, self.node);
      return this.obey(await readEntry(nomad, self.busId));
    }
    // Nomad then tries another node, and so finds its way back if the job is not pinned yet.
    if (node.id !== self.node.id)
      return this.giveUp(EXITS.wrongNode, `${self.busId} belongs on ${node.name}.`);
    if (!this.serving && !(await this.isAtHome())) return;
    const site = this.siteFor(entry);
    // It reads the variable again, as it must after a claim: an unpublish that saw no claim may have come between.
    await takeIn(site, self.busId, entry, async () => (await readDeclared(nomad, self.busId)) ?? null);
    if (this.serving || !ifPresent(() => fs.statSync(site.catalog))) return;
    await endPredecessor(site, this.over.signal);
    this.serving = this.serve(site);
  }

  /** In another folder it would see none of the agent's tasks, and start twins or prove their absence. */
  private async isAtHome(): Promise<boolean> {
    const folder = catalogsFolder();
    const claimed = await claimFolder(this.nomad, this.self.incarnation, this.self.node, folder);
    if (claimed !== folder) this.giveUp(EXITS.otherHome, `Its catalog is in ${claimed}, not in ${folder}.`);
    return claimed === folder;
  }

  private siteFor({ record }: Entry): Site {
    return siteOf(this.self, { ...this.self, host: record.host });
  }

  private async serve(site: Site): Promise<void> {
    const { signal } = this.over;
    const office = new PostOffice(this.nomad, site, this.self);
    const result = await supervise({
      ...site,
      mode: 'resident',
      takeOver: false,
      pluginGraceMs: null,
      signal,
      onStart: () => log(`serving ${this.self.busId} from ${site.catalog}`),
      // An event's message may quote the spec, and Nomad's logs are not private. The catalog's journal has it.
      onChange: ({ type, runtimeId }) => log(`${type} ${runtimeId ?? ''}`),
      onDingFailure: (agent, message) => log(`${agent}: ${message}`),
      alongside: () => office.open(signal),
    });
    if (result.status === 'error') this.giveUp(1, result.message);
  }

  private async leave(entry: Entry): Promise<void> {
    const { busId, incarnation, node } = this.self;
    if (!entry.record.abandoned?.some((berth) => berth.incarnation === incarnation)) return;
    if (!(await this.isAtHome())) return;
    const proof = await leave(this.siteFor(entry), busId, entry, {});
    if (proof && !hasEnded(proof))
      throw new TenureError('runtime-unknown', 'message' in proof ? proof.message : `${busId} has not ended`);
    await noteLeft(this.nomad, incarnation, node);
    log(`${busId} was taken over, and has ended here`);
  }

  private giveUp(exitCode: number, reason: string): void {
    log(reason);
    this.exitCode = exitCode;
    this.over.abort();
  }
}
