import fs from 'node:fs';
import { createServer, Socket } from 'node:net';
import { basename } from 'node:path';
import { cacheCodeOf } from '../../base/build-info.js';
import { Channel } from '../../base/channel.js';
import { bestEffort, messageOf } from '../../base/errors.js';
import { PRIVATE_FILE } from '../../base/files.js';
import { hasSpareDescriptors } from '../../base/shortage.js';
import { sleep } from '../../base/time.js';
import { areEventsWaiting } from '../../catalog/journal.js';
import { hostPath } from '../../catalog/paths.js';
import { closeInheritedDescriptors, OWN_WORKING_FOLDER } from '../../platform/own-process.js';
import type { Backend } from '../backends.js';
import { isOutputWaiting } from '../log/task-log.js';
import { logCrash } from './crash-log.js';
import { type KeeperIdentity, launchTask, type Spawn } from './launch.js';
import {
  CAPABILITIES,
  CLIENT_MESSAGE,
  type ClientMessage,
  FIRST_CLIENT_FD,
  type KeeperMessage,
  type LaunchOrder,
  type LaunchOutcome,
  PROTOCOL_VERSION,
  Refused,
  unsupported,
} from './protocol.js';
import { isAwaitingTermination, outlastTermination } from './shutdown.js';
import { shortSocketPath, socketName } from './sockets.js';

const LINGER_POLL_MS = 250;

export type Client = Channel<ClientMessage, KeeperMessage>;

export interface KeeperHandle {
  identity: KeeperIdentity;
  /** Whether it can take another task, and still serve those that it has. */
  hasRoom(): boolean;
  /** Keeps the keeper, and the supervisor's connection to it, until `work` is over. */
  countAsTask(work: Promise<void>): void;
}

export interface Driver {
  spawn: Spawn;
  /** Answers the messages that only this kind of keeper knows. */
  handle: (client: Client, message: ClientMessage, keeper: KeeperHandle) => unknown;
  /** Work that outlasts the tasks; the keeper exits after it. */
  finish?: () => Promise<unknown>;
}

/** The main function of a keeper process. It holds no policy: it launches when told, and records exits. */
export function serveAsKeeper(backend: Backend, driver: Driver): void {
  const [catalog = '', host = '', keeperTag = ''] = process.argv.slice(2);
  let isServing = false;
  process.on('uncaughtException', (error) => {
    logCrash(backend.kind, error);
    // An error while serving one client must not hang up every terminal.
    if (!isServing) process.exit(1);
  });
  outlastTermination();
  // Whatever the supervisor's caller left open, such as a lock, would otherwise pass into every task.
  closeInheritedDescriptors(FIRST_CLIENT_FD);
  cacheCodeOf('keeper');
  // Reaching the catalog through the working folder keeps records and logs right if it is moved.
  process.chdir(catalog);
  new Keeper({ site: { catalog: OWN_WORKING_FOLDER, host }, kind: backend.kind, keeperTag }, backend, driver);
  isServing = true;
}

class Keeper implements KeeperHandle {
  private readonly clients = new Set<Client>();
  private readonly watchers = new Set<Client>();
  private readonly socketPath: string;
  private stopListening = (): void => undefined;
  private launches: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private tasks = 0;

  constructor(
    readonly identity: KeeperIdentity,
    private readonly backend: Backend,
    private readonly driver: Driver,
  ) {
    this.socketPath = hostPath(identity.site, 'keepers', socketName(identity.kind, identity.keeperTag));
    this.listen();
    this.accept(new Socket({ fd: FIRST_CLIENT_FD, readable: true, writable: true }));
  }

  /** Its first task is always tried, since another keeper would do no better. */
  hasRoom(): boolean {
    return this.tasks === 0 || (this.tasks < this.backend.tasksPerKeeper && hasSpareDescriptors());
  }

  countAsTask(work: Promise<void>): void {
    this.tasks += 1;
    void work.then(() => {
      this.tasks -= 1;
      setImmediate(() => this.exitIfIdle());
    });
  }

  /** Also called before each launch, in case the socket was deleted along with its folder. */
  private listen(): void {
    if (fs.lstatSync(this.socketPath, { throwIfNoEntry: false })) return;
    this.stopListening();
    const address = shortSocketPath(this.identity.site, basename(this.socketPath));
    const server = createServer((socket) => this.accept(socket));
    // A socket takes its mode from the umask alone. Tasks inherit that, so it is put back at once.
    const umask = process.umask(0o777 & ~PRIVATE_FILE);
    try {
      server.listen(address.path);
    } finally {
      process.umask(umask);
    }
    this.stopListening = () => {
      this.stopListening = () => undefined;
      // Closing also removes the socket, through the folder that is still held.
      server.close();
      address.release();
    };
  }

  private accept(socket: Socket): void {
    const client: Client = new Channel(
      socket,
      CLIENT_MESSAGE,
      (message) => void this.answer(client, message, () => this.handle(client, message)),
      (message) => void this.answer(client, message, () => Promise.reject(unsupported(message.type))),
    );
    this.clients.add(client);
    socket.on('close', () => {
      this.clients.delete(client);
      this.watchers.delete(client);
      this.exitIfIdle();
    });
    const { kind } = this.identity;
    client.send({
      type: 'hello',
      version: PROTOCOL_VERSION,
      kind,
      tasks: this.tasks,
      capabilities: [...CAPABILITIES[kind]],
    });
  }

  private async answer(client: Client, { id }: Record<string, unknown>, work: () => unknown): Promise<void> {
    let answer: Pick<Extract<KeeperMessage, { type: 'reply' }>, 'result' | 'refusal'>;
    try {
      answer = { result: await work() };
    } catch (error) {
      answer = {
        refusal: error instanceof Refused ? error.refusal : { code: 'failed', message: messageOf(error) },
      };
    }
    if (typeof id === 'number') client.send({ type: 'reply', id, tasks: this.tasks, ...answer });
  }

  private handle(client: Client, message: ClientMessage): unknown {
    if (message.type === 'watch') return this.watchers.add(client);
    if (message.type === 'launch') return this.enqueue(client, message.order);
    return this.driver.handle(client, message, this);
  }

  /** One launch a turn of the event loop, so that a burst of them does not freeze the terminals. */
  private enqueue(client: Client, order: LaunchOrder): Promise<LaunchOutcome> {
    const turn = this.queued === 0 ? Promise.resolve() : this.launches.then(() => new Promise(setImmediate));
    this.queued += 1;
    const outcome = turn
      // Whoever asked has gone, perhaps before a `down` that must stay in force.
      .then(() => (this.clients.has(client) ? this.launch(order) : { status: 'outdated' as const }))
      .finally(() => {
        this.queued -= 1;
        this.exitIfIdle();
      });
    this.launches = Promise.allSettled([outcome]).then(() => undefined);
    return outcome;
  }

  private async launch(order: LaunchOrder): Promise<LaunchOutcome> {
    if (!this.hasRoom()) return { status: 'full' };
    const { runtimeId } = order;
    const { agent } = order.claim;
    bestEffort(() => this.listen());
    this.tasks += 1;
    return launchTask(this.identity, order, this.driver.spawn, (hasEnded) => {
      this.tasks -= 1;
      if (hasEnded)
        for (const watcher of this.watchers)
          watcher.send({ type: 'exit', agent, runtimeId, tasks: this.tasks });
      setImmediate(() => this.exitIfIdle());
    });
  }

  private exitIfIdle(): void {
    if (this.tasks > 0 || this.queued > 0 || this.clients.size > 0) return;
    this.stopListening();
    void Promise.resolve(this.driver.finish?.()).then(async () => {
      // What waits for a full disk is only in this process, and so is the news of a shutdown.
      while (isOutputWaiting() || areEventsWaiting() || isAwaitingTermination()) await sleep(LINGER_POLL_MS);
      process.exit(0);
    });
  }
}
