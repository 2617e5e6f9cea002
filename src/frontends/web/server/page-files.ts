import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { builtFile } from '../../../base/build-info.js';
import { sha256 } from '../../../base/hash.js';
import { contentPolicy } from './origins.js';

const TYPES: Record<string, string> = {
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.json': 'application/manifest+json',
  '.svg': 'image/svg+xml',
};

/**
 * The page holds nothing of the fleet, and so needs no token. It is read once, so that no request leads to a path, and an
 * upgrade does not change it under a running server.
 */
export function addPage(app: FastifyInstance): void {
  const folder = builtFile('page');
  const open = { config: { isOpen: true } };
  const html = fs.readFileSync(join(folder, 'index.html'), 'utf8');
  app.get('/', open, (_, reply) => {
    const nonce = randomBytes(16).toString('base64');
    reply.type('text/html; charset=utf-8').header('content-security-policy', contentPolicy(nonce));
    return html.replace('STYLE_NONCE', nonce);
  });

  for (const name of fs.readdirSync(folder)) {
    const type = TYPES[extname(name)];
    if (type === undefined) continue;
    const bytes = fs.readFileSync(join(folder, name));
    const etag = `"${sha256(bytes)}"`;
    app.get(`/${name}`, open, ({ headers }, reply) => {
      reply.type(type).headers({ etag, 'cache-control': 'no-cache' });
      return headers['if-none-match'] === etag ? reply.code(304).send() : bytes;
    });
  }
}
