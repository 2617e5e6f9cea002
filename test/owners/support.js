import { once } from 'node:events';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { sandbox } from '../support/sandbox.js';

/** The need of a cargo from rustup. */
export const cargo = (toolchain) => ({
  name: `rustup's ${toolchain} toolchain`,
  isMet: () => Boolean(process.env[`${toolchain.toUpperCase()}_CARGO`]),
});

/** Gives a sandbox the real programs and no others of this machine's users, and an engine socket of its own. */
export function withOwners(box = sandbox(), ...moreFolders) {
  const addresses = Object.values(networkInterfaces()).flat();
  expect(
    process.env.REAL_OWNERS && addresses.filter(({ internal }) => !internal),
    'these run only under npm run test:owners',
  ).toEqual([]);
  const folders = [box.path('bin'), ...moreFolders, process.env.REAL_OWNERS, dirname(process.execPath)];
  box.env.PATH = [...folders, '/usr/bin', '/bin'].join(':');
  box.env.DOCKER_HOST = `unix://${box.path('engine.sock')}`;
  return box;
}

/** Serves HTTP until the test ends. `answer` gets the request and its body, and gives `[status, body, headers]`. */
export async function serve(answer, socketPath) {
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const [status, content = '', headers = {}] = answer(request, body, new URL(request.url, 'http://server'));
    response.writeHead(status, { 'content-length': Buffer.byteLength(content), ...headers }).end(content);
  });
  // A client tries TLS first, and falls back only if the answer is in HTTP.
  server.on('clientError', (_, socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'));
  await once(socketPath ? server.listen(socketPath) : server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}
