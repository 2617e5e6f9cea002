import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { redeem } from '../access/codes.js';
import { type TokenInfo, Tokens } from '../access/tokens.js';
import { Refusal } from './refusal.js';
import { LIMITS, type Settings } from './settings.js';

/** So many of a device's token stay out of its cookie. */
const KEY_CHARACTERS = 32;
// Browsers keep no cookie for longer.
const COOKIE_LASTS_S = 400 * 24 * 3600;

export interface Caller extends TokenInfo {
  token: string;
}

/**
 * Who may come in. A browser sends a cookie to every port of its host, so also to a dev server that an agent runs there.
 * The cookie therefore holds only a part of the token. The page keeps the rest, its key, where no other port can read it.
 */
export class Door {
  readonly tokens: Tokens;
  private readonly cookieName: string;
  private failuresAtMs: number[] = [];

  constructor(private readonly settings: Settings) {
    this.tokens = new Tokens(settings.place);
    this.cookieName = `tenure-${settings.place.name}`;
  }

  admit(request: FastifyRequest): Caller {
    const token = this.tokenIn(request);
    const info = this.tokens.check(token);
    if (info) return { ...info, token, isReadOnly: info.isReadOnly || this.settings.isReadOnly };
    if (token === '')
      throw new Refusal(401, 'denied', 'Send Authorization: Bearer TOKEN. serve token add makes one.');
    this.refuseAfterFailures();
    throw this.failure('That token is wrong, or has been revoked.');
  }

  /** Trades a one-time code for a device's token. Gives the page's key. */
  signIn(code: string, name: string, request: FastifyRequest, reply: FastifyReply): string {
    this.refuseAfterFailures();
    const right = redeem(this.settings.place.codes, code);
    if (!right) throw this.failure('This link has been used, or has expired.');
    const isReadOnly = right.isReadOnly || this.settings.isReadOnly;
    const { token } = this.tokens.add({ name, kind: 'device', isReadOnly });
    const replaced = this.tokens.check(this.tokenIn(request));
    if (replaced?.kind === 'device') this.tokens.revoke(replaced.id);
    this.setCookie(token.slice(0, -KEY_CHARACTERS), COOKIE_LASTS_S, request, reply);
    return token.slice(-KEY_CHARACTERS);
  }

  signOut({ id }: Caller, request: FastifyRequest, reply: FastifyReply): void {
    this.tokens.revoke(id);
    this.setCookie('', 0, request, reply);
  }

  /** A browser can add no header to a WebSocket, so there the key comes as the name of a protocol. */
  private tokenIn({ headers }: FastifyRequest): string {
    if (headers.authorization) return headers.authorization.replace(/^Bearer +/i, '');
    const key = headers['tenure-key'] ?? /\bkey\.(\w+)/.exec(headers['sec-websocket-protocol'] ?? '')?.[1];
    const cookie = parseCookie(headers.cookie ?? '')[this.cookieName];
    return cookie && key ? cookie + String(key) : '';
  }

  private setCookie(value: string, maxAge: number, { headers }: FastifyRequest, reply: FastifyReply): void {
    const secure = headers.origin?.startsWith('https:') ?? false;
    const cookie = { name: this.cookieName, value, maxAge, secure, path: '/api', httpOnly: true };
    reply.header('set-cookie', stringifySetCookie({ ...cookie, sameSite: 'strict' }));
  }

  /** One count for all, since behind a front every request has the same address. It never holds up a good token. */
  private refuseAfterFailures(): void {
    this.failuresAtMs = this.failuresAtMs.filter((atMs) => performance.now() - atMs < 60_000);
    if (this.failuresAtMs.length >= LIMITS.failuresInAMinute)
      throw new Refusal(429, 'denied', 'Too many tries to sign in have failed. Wait for a minute.');
  }

  private failure(message: string): Refusal {
    this.failuresAtMs.push(performance.now());
    return new Refusal(401, 'denied', message);
  }
}

export function refuseIfReadOnly({ isReadOnly }: Caller): void {
  if (isReadOnly) throw new Refusal(403, 'denied', 'This server, or this token, is read-only.');
}
