import * as v from 'valibot';
import { field, toggle, WHOLE_NUMBER } from '../table/fields.js';

export const DEFAULT_PORT = 7431;
export const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

/** Over plain HTTP, anyone on the way could read a device's token. */
function isFront(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.href !== `${url.origin}/`) return false;
  return url.protocol === 'https:' || (url.protocol === 'http:' && LOOPBACK_NAMES.includes(url.hostname));
}

/** What `serve` takes, and its unit passes on. */
export const SERVE_FIELDS = {
  port: field(
    v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(65_535)),
    'a port from 0 to 65535',
    `The port on 127.0.0.1; 0 takes any free one (default: ${DEFAULT_PORT})`,
    { value: 'N', reader: WHOLE_NUMBER },
  ),
  readOnly: toggle('Let nobody change anything through the page or the API'),
  publicUrl: field(
    v.pipe(v.string(), v.check(isFront)),
    'an address with no path, such as https://desk.example.ts.net (http only for localhost)',
    'The address at which a front, such as tailscale serve, passes requests on',
    { value: 'URL' },
  ),
};
