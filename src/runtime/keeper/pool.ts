import { messageOf } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { isShortage, Shortage } from '../../base/shortage.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { whyNoRoomForKeeper } from '../../platform/headroom.js';
import type { UserManager } from '../../platform/user-manager.js';
import type { TaskKind } from '../../spec/types.js';
import { BACKENDS } from '../backends.js';
import { KeeperClient, KeeperGone } from './client.js';
import {
  canDo,
  CAPABILITIES,
  type LaunchOrder,
  type LaunchOutcome,
  PROTOCOL_VERSION,
  Refused,
  type Reply,
  type RequestBody,
  type RequestName,
} from './protocol.js';
import { parseSocketName } from './sockets.js';

// Silence only makes the pool turn to another keeper. The launch fence keeps that safe.
const GREETING_PATIENCE_MS = 1000;
const LAUNCH_PATIENCE_MS = 5000;
// On a slow machine, a second keeper would only make the first one slower.
const START_PATIENCE_MS = 30_000;

/** `unanswered`: the launch may or may not happen, and only the records can tell. */
export type LaunchResult =
  Exclude<LaunchOutcome, { status: 'full' }> | { status: 'unanswered'; message: string };

export interface PoolListener {
  taskExited(agent: string): void;
  /** Exits may have been missed. */
  keeperCameOrWent(): void;
}

interface Member {
  client: KeeperClient;
  tasks: number;
  /** Less than its backend's, once it has turned a task away. */
  capacity: number;
  /** It answers, in a protocol that this build speaks. */
  isUsable: boolean;
  /** It lacks something that this build's keepers can do, so it gets no new tasks. */
  isOutdated: boolean;
  hasGreeted: boolean;
  /** Settles when the keeper has greeted, gone or been silent for too long. */
  greeted: Promise<void>;
  silence: NodeJS.Timeout | undefined;
  giveUps: Set<() => void>;
}

/** A reconciler's connections to a host's keepers. It starts more as they are needed. */
export class KeeperPool {
  private readonly members = new Map<string, Member>();
  private readonly unreachable = new Set<string>();
  private isClosed = false;

  constructor(
    readonly site: Site,
    private readonly listener: PoolListener,
  ) {}

  /** Connects to every keeper that `wanted` accepts and that is not connected yet. */
  connectAll(wanted: (keeperTag: string) => boolean): void {
    for (const name of listFolder(hostPath(this.site, 'keepers'))) {
      const found = parseSocketName(name);
      if (found && !this.members.has(found.keeperTag) && wanted(found.keeperTag))
        this.add(KeeperClient.connect(this.site, found.kind, found.keeperTag), false);
    }
  }

  /** Whether this keeper's exits will be heard of. */
  hears(keeperTag: string): boolean {
    return this.members.get(keeperTag)?.isUsable ?? false;
  }

  async launch(kind: TaskKind, order: LaunchOrder): Promise<LaunchResult> {
    for (const known of [...this.members.values()]) if (!known.isUsable) await known.greeted;
    for (;;) {
      if (this.isClosed) return { status: 'unanswered', message: 'the supervisor is stopping' };
      let member: Member | undefined;
      try {
        member = this.withRoom(kind, order.userManager);
        const outcome = await this.ask(member, 'launch', { order });
        if (outcome.status !== 'full') return outcome;
        noteFull(member);
      } catch (error) {
        const hasFailedToStart = !member || (member.client.socket.destroyed && !member.hasGreeted);
        return {
          status: error instanceof KeeperGone && !hasFailedToStart ? 'unanswered' : 'refused',
          message: isShortage(error)
            ? `no ${kind} keeper can be started: ${messageOf(error)}`
            : `${messageOf(error)}; see ${hostPath(this.site, 'keepers.log')}`,
        };
      }
    }
  }

  /** Gives what went wrong, if anything. */
  async pickUp(request: RequestBody<'pick-up'>, manager: UserManager | null): Promise<string | undefined> {
    for (const known of [...this.members.values()]) if (!known.isUsable) await known.greeted;
    while (!this.isClosed) {
      let member: Member | undefined;
      try {
        member = this.withRoom('exec', manager);
        await this.ask(member, 'pick-up', request);
        break;
      } catch (error) {
        if (error instanceof Refused && member && member.tasks > 0) noteFull(member);
        else return `nothing reads the output of ${request.runtimeId}: ${messageOf(error)}`;
      }
    }
    return undefined;
  }

  /** Lets keepers without tasks exit. */
  releaseIdle(): void {
    for (const [keeperTag, { client, tasks, isUsable }] of this.members) {
      if (!isUsable || tasks > 0 || client.pendingRequests > 0) continue;
      this.members.delete(keeperTag);
      client.close();
    }
  }

  close(): void {
    this.isClosed = true;
    for (const { client } of this.members.values()) client.close();
    this.members.clear();
  }

  private withRoom(kind: TaskKind, userManager: UserManager | null | undefined): Member {
    for (const member of this.members.values()) {
      const { client, tasks, capacity, isUsable, isOutdated } = member;
      const hasRoom = tasks + client.pendingRequests < capacity;
      if (client.kind === kind && isUsable && !isOutdated && hasRoom) return member;
    }
    const noRoom = whyNoRoomForKeeper();
    if (noRoom) throw new Shortage(noRoom);
    return this.add(KeeperClient.start(this.site, BACKENDS[kind], userManager), true);
  }

  private ask<Name extends RequestName>(
    member: Member,
    type: Name,
    body: RequestBody<Name>,
  ): Promise<Reply<Name>> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new KeeperGone(`the ${member.client.kind} keeper does not answer`));
      member.giveUps.add(giveUp);
      member.silence ??= awaitSilence(member);
      member.client
        .request(type, body)
        .then(resolve, reject)
        .finally(() => member.giveUps.delete(giveUp));
    });
  }

  private add(client: KeeperClient, isNew: boolean): Member {
    let markGreeted = (): void => undefined;
    const greeted = new Promise<void>((resolve) => (markGreeted = resolve));
    const member: Member = {
      client,
      tasks: 0,
      capacity: BACKENDS[client.kind].tasksPerKeeper,
      isUsable: isNew,
      isOutdated: false,
      hasGreeted: false,
      greeted,
      silence: undefined,
      giveUps: new Set(),
    };
    const greetingTimer = setTimeout(markGreeted, GREETING_PATIENCE_MS);
    let version: number | undefined;

    client.on('message', (message) => {
      if (message.type === 'hello') {
        version = message.version;
        member.isOutdated = !CAPABILITIES[client.kind].every((capability) => canDo(message, capability));
      }
      if ('tasks' in message) member.tasks = message.tasks;
      member.isUsable = version === PROTOCOL_VERSION;
      member.hasGreeted = true;
      markGreeted();
      clearTimeout(member.silence);
      member.silence = member.silence && client.pendingRequests > 0 ? awaitSilence(member) : undefined;
      if (message.type === 'hello' && !isNew) this.listener.keeperCameOrWent();
      if (message.type === 'exit') this.listener.taskExited(message.agent);
    });
    client.on('close', () => {
      clearTimeout(greetingTimer);
      clearTimeout(member.silence);
      markGreeted();
      if (this.members.get(client.keeperTag) !== member) return;
      this.members.delete(client.keeperTag);
      // One that never greeted is reported only once, or a keeper that refuses connections would spin the loop.
      if (member.hasGreeted || (!isNew && !this.unreachable.has(client.keeperTag)))
        this.listener.keeperCameOrWent();
      if (!member.hasGreeted && !isNew) this.unreachable.add(client.keeperTag);
    });
    client.send({ type: 'watch' });
    this.members.set(client.keeperTag, member);
    return member;
  }
}

function noteFull(member: Member): void {
  member.capacity = Math.max(1, member.tasks);
}

function awaitSilence(member: Member): NodeJS.Timeout {
  const giveUp = (): void => {
    member.isUsable = false;
    for (const waiting of member.giveUps) waiting();
  };
  return setTimeout(giveUp, member.hasGreeted ? LAUNCH_PATIENCE_MS : START_PATIENCE_MS);
}
