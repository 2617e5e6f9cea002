import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { until } from '../../support/processes.js';
import { checkAgainstSchema } from '../../support/schemas.js';

/** Runs `tenure serve`, on a free port unless the flags name one. `call`, `get` and `socket` use a token that may write. */
export async function serve(box, flags = [], options = {}) {
  const server = box.start(
    ['serve', ...(flags.includes('--port') ? [] : ['--port', '0']), ...flags],
    options,
  );
  await until(() => server.hasEnded || server.stdout.includes('browser in'), 'the server to listen');
  expect(server.hasEnded, server.stderr).toBe(false);
  const [, url, port] = /serving on (http:\S+:(\d+))/.exec(server.stdout);
  const aim = flags.filter((flag) => flag === '--cluster');
  const { token, id } = await box.ok(['serve', 'token', 'add', 'test', ...aim]);
  const [link, code] = /^\S+#code=(\S+)/m.exec(server.stdout) ?? [];
  return Object.assign(server, { url, port, link, code, token, tokenId: id }, clientOf(url, bearer(token)));
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Unlike `fetch`, it sends any `Host`. */
export function clientOf(url, ownHeaders = {}) {
  const open = (method, path, headers) =>
    http.request(url, { method, path, headers: { ...ownHeaders, ...headers }, agent: false });

  async function send(method, path, body, headers) {
    const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
    const [response] = await once(
      open(method, path, headers).end(isRaw ? body : JSON.stringify(body)),
      'response',
    );
    const content = await text(response);
    const document = response.headers['content-type']?.includes('json') ? JSON.parse(content) : { content };
    if (document.schema) checkAgainstSchema(document);
    return { ...document, http: response.statusCode, headers: response.headers };
  }

  return {
    open,
    call: (name, body = {}, headers) => send('POST', `/api/${name}`, body, headers),
    get: (path, headers) => send('GET', path, undefined, headers),

    /** Server-sent events. */
    async events(path) {
      const request = open('GET', `/api/${path}`).end();
      onTestFinished(() => request.destroy());
      const [response] = await once(request, 'response');
      const stream = newStream({ http: response.statusCode, response });
      let rest = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        const events = (rest + chunk).split('\n\n');
        rest = events.pop();
        for (const event of events) stream.messages.push(JSON.parse(event.replace(/^data: /, '')));
      });
      response.on('error', () => undefined).on('close', () => (stream.hasEnded = true));
      return stream;
    },

    /** A WebSocket. `http` is 101 if the server has taken it. */
    socket(path, headers, protocols = []) {
      const socket = new WebSocket(`${url}/api/${path}`, protocols, {
        headers: { ...ownHeaders, ...headers },
      });
      onTestFinished(() => socket.terminate());
      const stream = newStream({ socket, send: (message) => socket.send(JSON.stringify(message)) });
      socket.on('message', (data) => stream.messages.push(JSON.parse(data)));
      socket.on('error', () => undefined).on('close', () => (stream.hasEnded = true));
      return new Promise((resolve) => {
        socket.on('open', () => resolve(Object.assign(stream, { http: 101 })));
        socket.on('unexpected-response', (_, { statusCode }) => resolve({ http: statusCode }));
      });
    },
  };
}

function newStream(fields) {
  const stream = {
    ...fields,
    messages: [],
    hasEnded: false,
    /** Of a terminal. */
    output: () => stream.messages.map(({ base64 = '' }) => Buffer.from(base64, 'base64')).join(''),
    /** The latest word on an agent of the fleet. */
    agent: (name) =>
      stream.messages.flatMap(({ agents = [] }) => agents).findLast((one) => one.name === name),
  };
  return stream;
}
