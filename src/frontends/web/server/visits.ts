import type { Tokens } from '../access/tokens.js';
import type { Caller } from './door.js';
import { Refusal } from './refusal.js';
import { LIMITS } from './settings.js';

const CHECK_TOKENS_EVERY_MS = 250;
const MOST = { call: LIMITS.callsAtOnce, stream: LIMITS.streamsAtOnce };

export interface Visit {
  /** Aborts, with a `Refusal`, once its token no longer stands. */
  revoked: AbortSignal;
  end: () => void;
}

/** The calls and streams that are under way. */
export class Visits {
  private readonly open = new Set<{ token: string; kind: keyof typeof MOST; over: AbortController }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly tokens: Tokens) {}

  begin({ token }: Caller, kind: keyof typeof MOST): Visit {
    // It may have been revoked while the request's body was on its way.
    const refusal = this.refusalOf(token);
    if (refusal) throw refusal;
    if ([...this.open].filter((one) => one.token === token && one.kind === kind).length >= MOST[kind])
      throw new Refusal(429, 'in-use', `A token may have ${MOST[kind]} ${kind}s under way at once.`);
    const visit = { token, kind, over: new AbortController() };
    this.open.add(visit);
    this.timer ??= setTimeout(() => this.check(), CHECK_TOKENS_EVERY_MS).unref();
    return { revoked: visit.over.signal, end: () => void this.open.delete(visit) };
  }

  /** It looks, and waits for no event, since a watch on the folder can fail. */
  private check(): void {
    for (const token of new Set([...this.open].map((visit) => visit.token))) {
      const refusal = this.refusalOf(token);
      for (const visit of this.open) if (refusal && visit.token === token) visit.over.abort(refusal);
    }
    if (this.open.size > 0) this.timer?.refresh();
    else this.timer = undefined;
  }

  private refusalOf(token: string): Refusal | undefined {
    try {
      return this.tokens.check(token) ? undefined : new Refusal(401, 'denied', 'The token has been revoked.');
    } catch {
      return new Refusal(500, 'io', 'The token can no longer be checked.');
    }
  }
}
