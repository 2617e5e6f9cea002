import fs from 'node:fs';
import net from 'node:net';
import { dirname, join } from 'node:path';
import { Channel } from '../../base/channel.js';
import { messageOf, TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { Mailbox } from '../../catalog/mail/mailbox.js';
import { checkFileName } from '../../catalog/mail/names.js';
import type { Site } from '../../catalog/paths.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { shortSocketPath } from '../../runtime/keeper/sockets.js';
import { POST_REQUEST, POST_SOCKET, type PostAnswer, type PostRequest } from '../../supervisor/mail/post.js';
import type { Nomad } from '../nomad/http.js';
import { keepTrying } from '../nomad/keep-trying.js';
import { deleteVariable, type Listed, listVariables } from '../nomad/variables.js';
import { isFor, postLetter, readLetter, textOf } from '../store/letters.js';
import { findAddress } from '../store/lookup.js';
import { mailFolder } from '../store/names.js';
import { readDeclared } from '../store/store.js';
import { log } from './log.js';
import { specPathOf } from './mirror.js';
import type { Self } from './self.js';

/**
 * Carries mail between agents, which have no token. A message waits in a variable until its recipient's supervisor has
 * it on disk, so neither node needs the other to be up, or the right to run anything there.
 */
export class PostOffice {
  constructor(
    private readonly nomad: Nomad,
    private readonly site: Site,
    private readonly self: Self,
  ) {}

  /** Gives the function that closes it. */
  open(signal: AbortSignal): () => void {
    const { path, release } = shortSocketPath(this.site, POST_SOCKET);
    // That of a supervisor that was killed.
    fs.rmSync(path, { force: true });
    const server = net.createServer((socket) => {
      const channel: Channel<PostRequest, PostAnswer> = new Channel(socket, POST_REQUEST, (request) => {
        void this.answer(request)
          .catch((error) => ({ failure: toFailure('', error) }))
          .then((answer) => channel.send(answer));
      });
    });
    server.on('error', (error) => log(`no mail can be sent: ${messageOf(error)}`)).listen(path);

    void keepTrying(
      signal,
      async (after) => {
        const found = await listVariables(this.nomad, mailFolder(this.self.busId), after);
        const failures: unknown[] = [];
        // One that cannot be opened holds no other back.
        for (const one of found.listed) await this.collect(one).catch((error) => failures.push(error));
        if (failures.length > 0) throw failures[0];
        return found.index;
      },
      log,
    );
    return () => void server.close(release);
  }

  private async answer({ to, letter }: PostRequest): Promise<PostAnswer> {
    const address = await findAddress(this.nomad, to);
    if (!address) return {};
    const found = { busId: `${address.host}.${address.identity}`, isRetired: address.standing === 'retired' };
    if (!letter || found.isRetired) return { found };
    checkFileName(letter.filename);
    return { found, path: await postLetter(this.nomad, found.busId, address.lock, letter) };
  }

  private async collect(listed: Listed): Promise<void> {
    const { site } = this;
    const letter = await readLetter(this.nomad, listed);
    if (!letter) return;
    const { filename, variable } = letter;
    const leaving = new TenureError('not-found', 'Mail waits, since the agent is leaving this node.');
    // After a take-over the spec is here until the tasks have ended, but the mail is the new node's.
    const entry = await readDeclared(this.nomad, this.self.busId);
    if (entry?.record.incarnation !== this.self.incarnation) throw leaving;
    if (!isFor(entry, letter)) return;
    const text = await textOf(this.nomad, letter);
    const specPath = specPathOf(site, this.self.busId);
    // Under the lock, so that nothing arrives once a move has packed the seat.
    await withWriterLock(site.catalog, {}, () => {
      if (digestOnDisk(specPath) === null) throw leaving;
      const { inbox, archive } = new Mailbox(site.catalog, join(dirname(specPath), 'resources'));
      if (!archive.has(filename)) inbox.add(text, filename);
    });
    await deleteVariable(this.nomad, variable.Path, variable.ModifyIndex);
  }
}
