import { spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { connect, type Socket } from 'node:net';
import { builtFile } from '../../base/build-info.js';
import { Channel } from '../../base/channel.js';
import { bestEffort } from '../../base/errors.js';
import { PRIVATE_FILE } from '../../base/files.js';
import { asShape, type Shape } from '../../base/json.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { holdLoginOpenFor } from '../../platform/login-anchor.js';
import { tagged } from '../../platform/prlimit.js';
import { scopeName } from '../../platform/scopes.js';
import { newIndependentTag } from '../../platform/tags.js';
import { inScope, type UserManager } from '../../platform/user-manager.js';
import type { TaskKind } from '../../spec/types.js';
import type { Backend } from '../backends.js';
import {
  canDo,
  type Capability,
  type ClientMessage,
  FIRST_CLIENT_FD,
  type Hello,
  KEEPER_MESSAGE,
  type KeeperMessage,
  Refused,
  REPLIES,
  type Reply,
  type RequestBody,
  type RequestName,
} from './protocol.js';
import { shortSocketPath, socketName } from './sockets.js';

const KEEPER_LOG_LIMIT_BYTES = 256 * 1024;

/** The keeper closed the connection, or there is none listening. */
export class KeeperGone extends Error {}

export class KeeperOutdated extends Error {
  constructor() {
    super('its keeper is from an earlier release; restart it');
  }
}

interface Waiter {
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

/** One connection to one keeper. */
export class KeeperClient extends EventEmitter<{ message: [KeeperMessage]; close: [] }> {
  private readonly channel: Channel<KeeperMessage, ClientMessage>;
  private readonly waiters = new Map<number, Waiter>();
  private nextId = 1;
  /** The keeper's first message; undefined if it closed the connection without one. */
  readonly hello = new Promise<Hello | undefined>((resolve) => {
    this.once('message', (message) => resolve(message.type === 'hello' ? message : undefined));
    this.once('close', () => resolve(undefined));
  });

  private constructor(
    readonly kind: TaskKind,
    readonly keeperTag: string,
    readonly socket: Socket,
  ) {
    super();
    this.channel = new Channel(socket, KEEPER_MESSAGE, (message) => this.receive(message));
    socket.on('close', () => {
      this.emit('close');
      for (const waiter of this.waiters.values())
        waiter.reject(new KeeperGone(`the ${kind} keeper has gone`));
      this.waiters.clear();
    });
  }

  static connect(site: Site, kind: TaskKind, keeperTag: string): KeeperClient {
    const address = shortSocketPath(site, socketName(kind, keeperTag));
    return new KeeperClient(kind, keeperTag, connect(address.path).once('close', address.release));
  }

  /** Starts a keeper that is connected from birth, so requests need not wait for it to listen. */
  static start(site: Site, backend: Backend, manager?: UserManager | null): KeeperClient {
    const keeperTag = newIndependentTag();
    const argv = [process.execPath, builtFile(backend.keeperFile), site.catalog, site.host, keeperTag];
    const scope = { name: scopeName(keeperTag), description: `tenure ${backend.kind} keeper` };
    const command = manager ? inScope(manager, scope, tagged(keeperTag, argv), {}) : argv;
    const [file, ...words] = tagged(keeperTag, command);
    const errorLog = openErrorLog(site);
    try {
      const child = spawn(file, words, {
        detached: true,
        cwd: '/',
        // Tasks get their environment with each launch; NODE_OPTIONS and the like must not reach a keeper.
        env: {},
        stdio: ['ignore', 'ignore', errorLog ?? 'ignore', 'pipe'],
      });
      const socket = child.stdio?.[FIRST_CLIENT_FD] as Socket | undefined;
      child.on('error', () => socket?.destroy()).unref();
      if (!socket) throw new KeeperGone(`no ${backend.kind} keeper could be started`);
      if (manager && child.pid !== undefined) holdLoginOpenFor(child.pid);
      return new KeeperClient(backend.kind, keeperTag, socket);
    } finally {
      if (errorLog !== undefined) fs.closeSync(errorLog);
    }
  }

  get pendingRequests(): number {
    return this.waiters.size;
  }

  /** Waits for the hello, and throws `KeeperOutdated`. If the keeper has gone, the next request reports that. */
  async require(capability: Capability): Promise<void> {
    const hello = await this.hello;
    if (hello && !canDo(hello, capability)) throw new KeeperOutdated();
  }

  async request<Name extends RequestName>(type: Name, body: RequestBody<Name>): Promise<Reply<Name>> {
    const result = await new Promise((resolve, reject) => {
      if (this.socket.closed) return reject(new KeeperGone(`the ${this.kind} keeper has gone`));
      const id = this.nextId++;
      this.waiters.set(id, { resolve, reject });
      this.channel.send({ type, id, ...body } as unknown as ClientMessage);
    });
    const reply = asShape(REPLIES[type] as Shape<Reply<Name>>, result);
    if (reply) return reply;
    throw new Refused({
      code: 'unsupported',
      message: `the keeper's answer to "${type}" has an unknown form`,
    });
  }

  send(message: ClientMessage): void {
    this.channel.send(message);
  }

  close(): void {
    this.socket.destroy();
  }

  private receive(message: KeeperMessage): void {
    if (message.type === 'reply') {
      const waiter = this.waiters.get(message.id);
      this.waiters.delete(message.id);
      if (message.refusal) waiter?.reject(new Refused(message.refusal));
      else waiter?.resolve(message.result);
    }
    this.emit('message', message);
  }
}

/** Keepers write here only when they crash. They can run without it. */
function openErrorLog(site: Site): number | undefined {
  const path = hostPath(site, 'keepers.log');
  let fd: number | undefined;
  bestEffort(() => {
    fd = fs.openSync(path, 'a', PRIVATE_FILE);
    if (fs.fstatSync(fd).size > KEEPER_LOG_LIMIT_BYTES) fs.ftruncateSync(fd);
  });
  return fd;
}
