import fs from 'node:fs';
import { join } from 'node:path';
import { TenureError, tolerate } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { type Declarations, refuseFailedReads, seatOf } from '../../catalog/declarations.js';
import { departureTimes } from '../../catalog/departures.js';
import { Mailbox } from '../../catalog/mail/mailbox.js';
import { agentNotFound, checkName, findAgent } from '../../catalog/names.js';
import type { Site } from '../../catalog/paths.js';
import { openSite, type Variables } from '../../catalog/site.js';
import { isReservedAtRoot } from '../../catalog/walk.js';
import { discover } from '../../runtime/observe/discover.js';
import { nameProblem } from '../../spec/names.js';
import type { AgentId } from '../../spec/place.js';
import { clearSeat } from './succession.js';

export interface Address {
  /** A bus id, or a guest's name. */
  name: string;
  /** A guest is a sender that no spec declares, such as a person. */
  standing: 'declared' | 'retired' | 'unpublished' | 'guest';
  /** The folder that holds its boxes, context and links. */
  folder: string;
  mailbox: Mailbox;
  /** Null for a guest. */
  id: AgentId | null;
}

/** Who acts. They need not be declared. */
export function actorOf({ as }: { as?: string | undefined }, environment: Variables): string {
  const actor = as ?? (environment.ST_AGENT || undefined);
  if (actor === undefined)
    throw new TenureError('usage', 'Say who you are with --as NAME; $ST_AGENT is set only inside an agent.');
  checkName(actor);
  if (actor.trim() === actor) return actor;
  throw new TenureError('usage', `${JSON.stringify(actor)} may not start or end with a space.`);
}

export function addressOfAgent(declarations: Declarations, id: AgentId): Address {
  const declared = declarations.byBusId.get(id.busId) ?? [];
  const isRetired = declared.every(({ agent }) => agent?.desiredState === 'retired');
  const folder = join(seatOf(declarations, id), 'resources');
  return {
    name: id.busId,
    standing: declared.length === 0 ? 'unpublished' : isRetired ? 'retired' : 'declared',
    folder,
    mailbox: new Mailbox(declarations.site.catalog, folder),
    id,
  };
}

function isFolder(path: string): boolean {
  return tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path))?.isDirectory() ?? false;
}

function canBeGuest(name: string): boolean {
  return nameProblem(name) === undefined && !isReservedAtRoot(name);
}

/** Finds whose files a name means, by one read of the specs. */
export class AddressBook {
  readonly catalog: string;

  constructor(
    readonly declarations: Declarations,
    private readonly allowFlat = false,
  ) {
    this.catalog = declarations.site.catalog;
  }

  static async open(site: Site, allowFlat?: boolean): Promise<AddressBook> {
    return new AddressBook(await discover(openSite(site)), allowFlat);
  }

  /** An agent, the seat that one has left, or a guest who has a mailbox. */
  find(name: string): Address {
    const agent = this.agent(name);
    if (agent) return agent;
    if (this.hasGuest(name) || this.isFlat()) return this.guest(name);
    throw agentNotFound(this.declarations, name);
  }

  /** A sender need not be declared, and need not have a mailbox yet. */
  findSender(name: string): Address {
    return this.agent(name) ?? this.withoutSeat(name) ?? this.guest(name);
  }

  /** One who writes under the bare identity of an unpublished agent is a guest, and gets a mailbox of its own. */
  admitSender(name: string): void {
    const isFormer = this.declarations.seats.some(
      ({ identity, busId }) => identity === name && !this.declarations.byBusId.has(busId),
    );
    const isDeclared = (): boolean =>
      this.declarations.all.some((id) => [id.identity, id.busId].includes(name));
    if (isFormer && !isDeclared() && canBeGuest(name)) this.guest(name).mailbox.inbox.create();
  }

  /** For context and links, which a guest has only in a flat folder. */
  findAgent(name: string): Address {
    const address = this.agent(name) ?? (this.isFlat() ? this.guest(name) : undefined);
    if (address) return address;
    throw agentNotFound(this.declarations, name);
  }

  /** `<catalog>/<name>/`, whether or not an agent has that name. */
  guest(name: string): Address {
    checkName(name);
    if (!canBeGuest(name))
      throw new TenureError(
        'usage',
        `${name} cannot have a mailbox: no folder of the catalog can have that name.`,
      );
    const folder = join(this.catalog, name);
    return { name, standing: 'guest', folder, mailbox: new Mailbox(this.catalog, folder), id: null };
  }

  /** Whether an agent of this name was unpublished after a time. With `orTried`, an unfinished unpublish counts. */
  hasLeftSince({ id }: Pick<Address, 'id'>, sinceMs: number, orTried = false): boolean {
    const leftAtMs = (id && departureTimes(this.catalog, id, orTried).at(-1)) ?? -Infinity;
    // One from the future was before the clock was set back.
    return leftAtMs > sinceMs && leftAtMs <= Date.now();
  }

  all(): Address[] {
    const { declarations } = this;
    const agents = [...declarations.all, ...declarations.seats].map((id) => addressOfAgent(declarations, id));
    const guests = listFolder(this.catalog).flatMap((name) => (this.hasGuest(name) ? this.guest(name) : []));
    return [...new Map([...guests, ...agents.reverse()].map((one) => [one.folder, one])).values()];
  }

  private agent(name: string): Address | undefined {
    const { declarations } = this;
    const id = findAgent(declarations, name);
    const [first, second] = declarations.byBusId.get(id?.busId ?? '') ?? [];
    if (first && second)
      throw new TenureError(
        'ambiguous',
        `${first.busId} is declared in both ${first.file.path} and ${second.file.path}; remove one.`,
      );
    // What could not be read may declare it.
    if (!first) refuseFailedReads(declarations.failedReads);
    // A guest may take up the identity of an unpublished agent, whose files then go by its bus id alone.
    if (!id || (!first && name !== id.busId && this.hasGuest(name))) return undefined;
    clearSeat(declarations, id);
    return addressOfAgent(declarations, id);
  }

  /** The bus id of an agent whose seat has gone too, as git takes an empty folder away. It is no guest's name. */
  private withoutSeat(busId: string): Address | undefined {
    const { declarations } = this;
    const hosts = [declarations.site, ...declarations.all, ...declarations.seats].map(({ host }) => host);
    const host = hosts.find((one) => busId.startsWith(`${one}.`));
    if (host === undefined || this.hasGuest(busId) || this.isFlat()) return undefined;
    const identity = busId.slice(host.length + 1);
    return nameProblem(identity) === undefined
      ? addressOfAgent(declarations, { busId, host, identity })
      : undefined;
  }

  private hasGuest(name: string): boolean {
    return canBeGuest(name) && isFolder(join(this.catalog, name, 'inbox'));
  }

  private isFlat(): boolean {
    const { files, seats } = this.declarations;
    const isCatalog = (): boolean => ['.st2', '.tenure'].some((name) => isFolder(join(this.catalog, name)));
    return this.allowFlat && files.length + seats.length === 0 && !isCatalog();
  }
}

/** Nobody would ever read what was sent there. */
export function refuseIfGone(
  { name, standing }: Pick<Address, 'name' | 'standing'>,
  outcome = 'Nothing was sent',
): void {
  if (standing === 'retired')
    throw new TenureError('retired', `${name} is retired, and takes no mail. ${outcome}.`);
  if (standing === 'unpublished')
    throw new TenureError('not-found', `${name} is not published, and takes no mail. ${outcome}.`);
}
