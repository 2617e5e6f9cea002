import { messageOf } from '../../base/errors.js';
import { once } from '../../base/memory.js';
import { shellCommand } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import {
  type DeletionBlocker,
  inUse,
  retained,
  unknown,
  withinGrace,
} from '../../catalog/deletion/blocker.js';
import {
  type Footprint,
  footprintPath,
  lastEditMs,
  listFootprints,
  readFootprint,
} from '../../catalog/footprint.js';
import { identityOf, listHosts, seatFolder, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import { OpenPaths } from '../../platform/open-paths.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { observeFully } from '../../runtime/observe/observe.js';
import { describeBlockers, proveAbsence } from '../../runtime/observe/proof.js';
import { Leases } from '../../supervisor/plugins/leases.js';
import { CacheFinder } from './cache-owners.js';
import { Engine } from './docker-engine.js';
import { EditFinder } from './edits/edits.js';
import { Repository } from './git/repository.js';
import { findFoldersInUse, findProcessNeeds, type FolderInUse } from './holders/folders-in-use.js';
import { findLiveConversations } from './holders/live-conversations.js';
import type { Consent, Reach } from './scope.js';

export interface SurveyOptions extends WriterOptions, Reach, Consent {}

/** The facts that gc goes by. Each fact is read when it is first needed, and always after the specs. */
export class Survey {
  readonly site: Site;
  /** Failed reads, which may hide candidates. */
  readonly errors = new Set<string>();
  /** What was left out on purpose. */
  readonly notes = new Set<string>();
  readonly caches = new CacheFinder(this.errors);
  readonly engine = new Engine();
  readonly edits: EditFinder;
  private readonly unreadFootprints: string[] = [];

  private constructor(
    readonly reader: SpecReader,
    readonly declarations: Declarations,
    readonly options: SurveyOptions,
  ) {
    this.site = reader.site;
    this.edits = new EditFinder(this.caches, options.acceptUnproven === true);
    for (const { message } of declarations.failedReads) this.errors.add(message);
  }

  static async take(reader: SpecReader, options: SurveyOptions): Promise<Survey> {
    return new Survey(reader, await reader.read(), options);
  }

  readonly leases = once(() => Leases.includingStrays(this.declarations));
  readonly openPaths = once(() => new OpenPaths());
  readonly processNeeds = once(() => findProcessNeeds(this.openPaths()));
  readonly liveConversations = once(findLiveConversations);

  /** Those that `--repo` names. One that cannot be read is an error, and hides nothing of the others. */
  readonly repositories = once(async (): Promise<Repository[]> => {
    const opened: Repository[] = [];
    for (const folder of this.options.repos)
      try {
        opened.push(await Repository.open(folder));
      } catch (error) {
        this.errors.add(messageOf(error));
      }
    return opened;
  });

  /** Of every host, since several may share one machine. */
  readonly footprints = once(() =>
    listHosts(this.site.catalog).flatMap((host) => {
      const site = { ...this.site, host };
      return listFootprints(site).flatMap((busId) =>
        this.readOne(site, busId).map((one) => ({ ...one, host })),
      );
    }),
  );

  /** This host's agents that are retired, or have no spec any more. */
  readonly departed = once((): Footprint[] =>
    this.footprints().filter(({ agent, host }) => host === this.site.host && !this.isDeclaredActive(agent)),
  );

  readonly foldersInUse = once((): FolderInUse[] =>
    findFoldersInUse(
      this.declarations,
      // A spec that has vanished may only be hidden in a file that does not parse.
      this.footprints().filter(({ agent, unpublished }) =>
        this.declarations.byBusId.has(agent) ? this.isDeclaredActive(agent) : !unpublished,
      ),
      new Leases(this.site.catalog).records,
      this.liveConversations().found,
    ),
  );

  private readonly observation = once(() =>
    observeFully(
      this.site,
      this.declarations,
      this.departed().map(({ agent }) => agent),
    ),
  );

  /** A failed read finds nothing to offer, and joins `errors`. */
  orError<T>(list: () => T[]): T[] {
    try {
      return list();
    } catch (error) {
      this.errors.add(messageOf(error));
      return [];
    }
  }

  /** Only one valid spec that says so retires an agent; a broken or second one may want it running. */
  private isDeclaredActive(busId: string): boolean {
    const found = this.declarations.byBusId.get(busId) ?? [];
    return found.length > 1 || found.some(({ agent }) => agent?.desiredState !== 'retired');
  }

  /** Reasons to think that an agent may be at work in a folder that gc does not know of. */
  hiddenAgents(): DeletionBlocker[] {
    const { declarations } = this;
    const blockers = declarations.failedReads.map(({ message }) =>
      unknown(`a spec may be hidden: ${message}`),
    );
    this.footprints();
    for (const other of this.unreadFootprints)
      if (declarations.byBusId.get(other)?.some(({ agent }) => !agent))
        blockers.push(
          unknown(`${other} has a broken spec and no readable footprint, so it may work anywhere`),
        );
    return blockers;
  }

  /** Reasons why a retired or unpublished agent does not count as gone for good yet. */
  async closeout({ agent: busId, unpublished }: Footprint): Promise<DeletionBlocker[]> {
    const { site, declarations } = this;
    const blockers = this.hiddenAgents();
    const specPath = declarations.byBusId.get(busId)?.[0]?.file.path;
    const proof = proveAbsence(site, await this.observation(), busId);
    if (proof.verdict === 'unknown') blockers.push(unknown(proof.error.message));
    if (proof.verdict === 'pending') {
      const end = specPath
        ? commandFor(site, 'agent', 'retire', busId, '--wait')
        : commandFor(site, 'down', '--agent', busId);
      blockers.push(inUse(`${busId} has not ended: ${describeBlockers(proof.tasks)}; to end it: ${end}`));
    }
    const retiredAtMs = specPath ? lastEditMs(specPath) : unpublished?.retiredAtMs;
    if (retiredAtMs !== undefined)
      return [...blockers, ...withinGrace(`${busId} is retired`, retiredAtMs, this.options.graceMs)];
    const seat = shellCommand('mkdir', '-p', seatFolder(site.catalog, site.host, identityOf(site, busId)));
    const release = `${seat} && ${commandFor(site, 'agent', 'retire', busId, '--unpublish')}`;
    return [
      ...blockers,
      retained(`the spec of ${busId} is gone, but it was never unpublished; to do that: ${release}`),
    ];
  }

  /** The same, for what goes only once its agents are unpublished. */
  async unpublishBlockers(former: Footprint[]): Promise<DeletionBlocker[]> {
    const blockers: DeletionBlocker[] = [];
    for (const footprint of former) {
      const unpublish = commandFor(this.site, 'agent', 'retire', footprint.agent, '--unpublish');
      if (this.declarations.byBusId.has(footprint.agent))
        blockers.push(retained(`${footprint.agent} is still published; to unpublish it: ${unpublish}`));
      blockers.push(...(await this.closeout(footprint)));
    }
    return blockers;
  }

  private readOne(site: Site, busId: string): Footprint[] {
    try {
      const footprint = readFootprint(site, busId);
      if (footprint !== 'damaged') return footprint === 'missing' ? [] : [footprint];
      this.errors.add(
        `${footprintPath(site, busId)} is damaged, so nothing of ${busId} is offered; remove it`,
      );
    } catch (error) {
      this.errors.add(messageOf(error));
    }
    this.unreadFootprints.push(busId);
    return [];
  }
}
