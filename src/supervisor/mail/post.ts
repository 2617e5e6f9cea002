import fs from 'node:fs';
import net from 'node:net';
import * as v from 'valibot';
import { Channel } from '../../base/channel.js';
import { type ErrorCode, TenureError } from '../../base/errors.js';
import { openChoice } from '../../base/json.js';
import { newFileName } from '../../catalog/mail/names.js';
import { findAgent } from '../../catalog/names.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { USE_MCP_TOOLS } from '../../catalog/sandbox-advice.js';
import { shortSocketPath } from '../../runtime/keeper/sockets.js';
import { type Address, type AddressBook, refuseIfGone } from './addresses.js';

/* On a cluster's node, a catalog holds one agent. Mail for any other goes through that agent's supervisor. */

export const POST_SOCKET = 'post.sock';
// Above the supervisor's own patience with the servers.
const PATIENCE_MS = 90_000;
const ASK_EVERY_MS = 3000;

/** Without a letter, it only asks who is meant. */
export const POST_REQUEST = v.object({
  to: v.string(),
  letter: v.optional(v.object({ filename: v.string(), text: v.string() })),
});
const POST_ANSWER = v.object({
  found: v.optional(v.object({ busId: v.string(), isRetired: v.boolean() })),
  path: v.optional(v.string()),
  failure: v.optional(v.object({ code: openChoice<ErrorCode>(), message: v.string() })),
});
export type PostRequest = v.InferOutput<typeof POST_REQUEST>;
export type PostAnswer = v.InferOutput<typeof POST_ANSWER>;

/** An agent of the same cluster, with a catalog of its own. */
export class Correspondent implements Pick<Address, 'name' | 'standing' | 'id'> {
  /** It has no seat here. */
  readonly id = null;
  private newest: Address['standing'] = 'declared';
  private askedAtMs = performance.now();

  private constructor(
    private readonly site: Site,
    readonly name: string,
    public standing: Address['standing'],
  ) {}

  /** Undefined off a cluster, for the catalog's own agent, and for a name that the cluster does not know. */
  static async find({ declarations }: AddressBook, name: string): Promise<Correspondent | undefined> {
    const site = { ...declarations.site, host: declarations.seats[0]?.host ?? declarations.site.host };
    if (
      !fs.statSync(hostPath(site, 'cluster.json'), { throwIfNoEntry: false }) ||
      findAgent(declarations, name)
    )
      return undefined;
    const answer = await ask(site, { to: name });
    return answer.found && new Correspondent(site, answer.found.busId, standingIn(answer));
  }

  /** Its standing of some seconds ago, so that a reply from just before a retirement has had time to come. */
  lately(): Pick<Address, 'name' | 'standing'> {
    if (performance.now() - this.askedAtMs > ASK_EVERY_MS) {
      [this.standing, this.askedAtMs] = [this.newest, performance.now()];
      // While the servers are out, the wait goes on.
      void Promise.allSettled([
        ask(this.site, { to: this.name }).then((answer) => (this.newest = standingIn(answer))),
      ]);
    }
    return this;
  }

  /** Returns once the cluster's servers have stored it. */
  async post(text: string, filename = newFileName()): Promise<{ filename: string; path: string }> {
    const answer = await ask(this.site, { to: this.name, letter: { filename, text } });
    refuseIfGone({ name: this.name, standing: standingIn(answer) });
    return { filename, path: answer.path ?? '' };
  }
}

function standingIn({ found }: PostAnswer): Address['standing'] {
  return !found ? 'unpublished' : found.isRetired ? 'retired' : 'declared';
}

function ask(site: Site, request: PostRequest): Promise<PostAnswer> {
  const { path, release } = shortSocketPath(site, POST_SOCKET);
  const socket = net.connect(path).setTimeout(PATIENCE_MS, () => socket.destroy());
  return new Promise<PostAnswer>((resolve, reject) => {
    const take = (answer: PostAnswer): void =>
      answer.failure ? reject(new TenureError(answer.failure.code, answer.failure.message)) : resolve(answer);
    new Channel<PostAnswer, PostRequest>(socket, POST_ANSWER, take).send(request);
    const advice = `Try again. A coding agent's sandbox cannot reach it. ${USE_MCP_TOOLS}`;
    socket.on('close', () =>
      reject(
        new TenureError(
          'io',
          `The supervisor, which carries mail to other nodes, does not answer. ${advice}`,
        ),
      ),
    );
  }).finally(() => {
    socket.destroy();
    release();
  });
}
