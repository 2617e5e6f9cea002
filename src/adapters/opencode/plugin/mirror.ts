import fs from 'node:fs';
import { mirrorPath } from '../places.js';
import type { Event, Session, StoredMessage } from './api.js';
import { openedLine } from './launch.js';
import { MirrorFile } from './mirror-file.js';
import { Transcriber } from './transcriber.js';

/** How to ask OpenCode for what it has stored. */
export interface Store {
  session(id: string): Promise<Session>;
  messages(id: string): Promise<StoredMessage[]>;
}

export interface Followed {
  session: Session;
  /** Of the conversation that it is, or works for as a subagent. */
  rootId: string;
  transcriber: Transcriber;
}

/** Keeps the mirrors of all the sessions that this process opens or works in. */
export class Mirror {
  readonly followed = new Map<string, Followed>();
  private readonly startedAtMs = Date.now();
  /** The new messages that have come as events, though these may still wait for their turn. */
  private readonly heard = new Set<string>();
  private work = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly store: Store,
  ) {}

  /** Resolves once the mirror has it. Events are taken in order, also if one must wait for the store. */
  take(event: Event): Promise<void> {
    if (event.type === 'message.updated' && event.properties.info.time.created >= this.startedAtMs)
      this.heard.add(event.properties.info.id);
    return this.inOrder(() => this.apply(event));
  }

  /** Fills in what was said while this process did not watch. */
  open(id: string): Promise<void> {
    return this.inOrder(async () => {
      const known = this.followed.get(id);
      await (known ? this.catchUp(known) : this.follow(id));
    });
  }

  private inOrder(job: () => Promise<void>): Promise<void> {
    const done = this.work.then(job);
    this.work = done.catch((error) => console.error('tenure cannot copy the conversation', error));
    return done;
  }

  private async apply({ type, properties }: Event): Promise<void> {
    switch (type) {
      case 'session.created':
        return void (await this.follow(properties.info.id, properties.info));
      case 'session.updated': {
        const known = this.followed.get(properties.info.id);
        return void (known && noteUndo(Object.assign(known, { session: properties.info })));
      }
      case 'session.deleted':
        this.followed.delete(properties.info.id);
        return fs.rmSync(mirrorPath(this.folder, properties.info.id), { force: true });
      case 'session.status':
        return (await this.follow(properties.sessionID)).transcriber.takeStatus(properties.status);
      case 'session.error':
        return void (
          properties.error &&
          this.followed.get(properties.sessionID ?? '')?.transcriber.takeError(properties.error)
        );
      case 'message.updated': {
        const { info } = properties;
        if (!this.heard.has(info.id)) return;
        const createdAtMs = this.followed.get(info.sessionID)?.session.time.created ?? 0;
        // A fork is made by storing old messages again.
        if (info.time.created < createdAtMs) return;
        return (await this.follow(info.sessionID)).transcriber.takeMessage(info);
      }
      case 'message.part.updated':
        return this.followed.get(properties.part.sessionID)?.transcriber.takePart(properties.part);
      case 'message.part.delta':
        return this.followed
          .get(properties.sessionID)
          ?.transcriber.takeDelta(properties.partID, properties.delta);
      case 'message.removed': {
        const { file } = (await this.follow(properties.sessionID)).transcriber;
        return void file.add({ type: 'removed', id: properties.messageID });
      }
      case 'permission.replied': {
        const { file } = (await this.follow(properties.sessionID)).transcriber;
        const what = 'an approval for "always", which lasts only until it is restarted';
        return void (properties.reply === 'always' && file.add({ type: 'held', what }));
      }
    }
  }

  /** `created` is given for one that is new, and so has no past. */
  private async follow(id: string, created?: Session): Promise<Followed> {
    const known = this.followed.get(id);
    if (known) return known;
    const session = created ?? (await this.store.session(id));
    const parent = session.parentID === undefined ? undefined : await this.follow(session.parentID);
    const file = parent?.transcriber.file ?? new MirrorFile(mirrorPath(this.folder, id));
    const followed = { session, rootId: parent?.rootId ?? id, transcriber: new Transcriber(file, !!parent) };
    if (!created) await this.catchUp(followed);
    if (!parent) file.add(openedLine());
    this.followed.set(id, followed);
    return followed;
  }

  private async catchUp(followed: Followed): Promise<void> {
    const { session, transcriber } = followed;
    if (session.parentID !== undefined || transcriber.status.type !== 'idle') return;
    const { file } = transcriber;
    const stored = await this.store.messages(session.id);
    const ids = new Set(stored.map(({ info }) => info.id));
    for (const id of file.messages) if (!ids.has(id)) file.add({ type: 'removed', id });
    // The last that the mirror has may be there only in part.
    const rest = stored.slice(
      Math.max(
        0,
        stored.findLastIndex(({ info }) => file.messages.has(info.id)),
      ),
    );
    const firstHeard = rest.findIndex(
      ({ info }) => this.heard.has(info.id) && info.time.created >= session.time.created,
    );
    const past = firstHeard < 0 ? rest : rest.slice(0, firstHeard);
    new Transcriber(file, false).takeStored(past, session.time.created);
    noteUndo(followed);
  }
}

function noteUndo({ session, transcriber: { file } }: Followed): void {
  const from = session.revert?.messageID ?? null;
  if (session.parentID === undefined && from !== file.undoneFrom) file.add({ type: 'undo', from });
}
