import type { FastifyRequest } from 'fastify';
import { LOOPBACK_NAMES } from '../../../operations/service/serve-fields.js';
import { Refusal } from './refusal.js';

/**
 * Any site that the user visits can make the browser call this port, and through DNS even under the site's own name.
 * The port in `Host` is free, since `ssh -L` may use another.
 */
export function refuseOtherSites(
  { headers: { host = '', origin } }: FastifyRequest,
  front: URL | undefined,
): void {
  const name = host.toLowerCase();
  const isLoopback = LOOPBACK_NAMES.includes(name.replace(/:\d+$/, ''));
  if (!isLoopback && name !== front?.host)
    throw new Refusal(
      403,
      'denied',
      'This server does not go by that name. To name a front, use --public-url.',
    );
  if (origin !== undefined && origin !== front?.origin && !(isLoopback && origin === `http://${name}`))
    throw new Refusal(
      403,
      'denied',
      'Pages of other sites may not call this server. To name a front, use --public-url.',
    );
}

/** `styleNonce` is for the terminal, which writes style sheets of its own. */
export function contentPolicy(styleNonce?: string): string {
  const closed = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
  if (styleNonce === undefined) return closed;
  const own = ['script', 'connect', 'img', 'manifest'].map((kind) => `${kind}-src 'self'`);
  return [closed, ...own, `style-src 'self' 'nonce-${styleNonce}'`].join('; ');
}

export const SAFE_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': contentPolicy(),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};
