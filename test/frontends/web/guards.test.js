import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { placeOf } from '../../../src/frontends/web/access/place.ts';
import { Tokens } from '../../../src/frontends/web/access/tokens.ts';
import { isAlive, until } from '../../support/processes.js';
import { sandbox, snapshot, spec, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';
import { puppet, report } from '../top/support.js';
import { bearer, clientOf, serve } from './support.js';

const FRONT = 'https://desk.example.invalid';
const TERMINAL = 'terminal?task=pine&columns=50&rows=20';
const stateOf = (box) => box.path('home/.local/state/tenure/serve');
const codeIn = ({ link }) => link.split('=')[1];
const signIn = (server, code, headers) =>
  clientOf(server.url).call('sign-in', { code, device: 'A phone' }, headers);

async function withPine(flags, node = puppet()) {
  const box = sandbox();
  box.declare('pine', node);
  await box.upOnce();
  await box.pid('pine');
  return [box, await serve(box, flags)];
}

test('it listens on loopback alone, and says when its port is taken', async () => {
  const box = sandbox();
  const { port } = await serve(box);
  const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
  const sockets = ['tcp', 'tcp6'].flatMap((name) => (box.read(`/proc/net/${name}`) ?? '').split('\n'));
  const listening = sockets.map((line) => line.trim().split(/\s+/)).filter((fields) => fields[3] === '0A');
  expect(listening.map(([, local]) => local).filter((local) => local.endsWith(hex))).toEqual([
    `0100007F:${hex}`,
  ]);
  expect(await box.json(['serve', '--port', port])).toMatchObject({ code: 'in-use', exit: 1 });
});

test('every path of the API needs a token, and one of this catalog', async () => {
  const box = sandbox();
  const server = await serve(box);
  const { paths } = await server.get('/api/openapi.json');
  const stranger = clientOf(server.url);
  for (const [path, methods] of Object.entries({
    ...paths,
    '/api/openapi.json': { get: true },
    '/api/sign-out': { post: true },
  })) {
    if (methods.post) expect((await stranger.call(path.slice(5))).http, path).toBe(401);
    if (methods.get) expect((await stranger.get(path)).http, path).toBe(401);
  }
  for (const path of ['fleet', 'events', 'screen', TERMINAL])
    expect((await stranger.socket(path)).http).toBe(401);

  const other = await box.ok(['serve', 'token', 'add', 'other', '--catalog', box.path('other')]);
  const forged = server.token.replace(/.$/, (last) => (last === '0' ? '1' : '0'));
  for (const token of [other.token, forged, server.code, '../../x'])
    expect(await stranger.call('ls', {}, bearer(token))).toMatchObject({ http: 401, code: 'denied' });
  expect((await stranger.get(`/api/session?token=${server.token}`)).http).toBe(401);
  expect((await stranger.get('/../web.cjs')).http).toBe(401);
});

test('a code signs in once and expires, and a cookie is of no use without the key of its page', async () => {
  const box = sandbox();
  const server = await serve(box, ['--public-url', FRONT]);
  expect(server.link).toMatch(`${FRONT}/#code=`);
  const tries = await Promise.all([1, 2, 3].map(() => signIn(server, server.code, { origin: FRONT })));
  expect(tries.map(({ http }) => http).toSorted()).toEqual([200, 401, 401]);
  const { key, headers } = tries.find(({ http }) => http === 200);
  const [cookie, ...attributes] = headers['set-cookie'][0].split('; ');
  expect(attributes).toEqual(expect.arrayContaining(['HttpOnly', 'Secure', 'SameSite=Strict']));
  const statusWith = async (given) => (await clientOf(server.url).get('/api/session', given)).http;
  expect(await statusWith({ cookie, 'tenure-key': key })).toBe(200);
  for (const given of [{ cookie }, { 'tenure-key': key }, bearer(cookie.split('=')[1])])
    expect(await statusWith(given)).toBe(401);

  const late = codeIn(await box.ok(['serve', 'link']));
  const stored = fs.readdirSync(stateOf(box), { recursive: true }).filter((path) => path.endsWith('.json'));
  expect(stored).toHaveLength(3);
  for (const path of stored.map((name) => `${stateOf(box)}/${name}`)) {
    expect(fs.statSync(path).mode & 0o077).toBe(0);
    for (const secret of [key, late, server.token.slice(-64)])
      expect(path + box.read(path)).not.toContain(secret);
    box.write(path, box.read(path).replace(/"expiresAt":"\d{4}/, '"expiresAt":"2020'));
  }
  expect((await signIn(server, late)).http).toBe(401);
});

test('a terminal gets a QR code, and --no-link prints no code', async () => {
  const box = sandbox();
  expect((await serve(box, ['--no-link'])).code).toBeUndefined();
  const terminal = openTerminal(box, 'tenure serve link; sleep 600', { cols: 80, rows: 40 });
  await until(() => terminal.lines().join('').includes('within 10 minutes'));
  expect(terminal.lines().filter((line) => /^[█▀▄ ]{33,}$/.test(line)).length).toBeGreaterThan(15);
});

test('revoking a token ends its streams, its terminal and its waits, and no others', async () => {
  const [box, server] = await withPine();
  const other = await box.ok(['serve', 'token', 'add', 'other']);
  const kept = await clientOf(server.url, bearer(other.token)).socket('fleet');
  const streams = [
    await server.events('fleet'),
    await server.socket('events'),
    await server.socket(TERMINAL),
  ];
  const waiting = server.call('peek', { task: 'pine', waitFor: 'never', timeoutMs: 600_000 });
  await until(() => streams.every(({ messages }) => messages.length > 0));

  expect(await box.ok(['serve', 'token', 'rm', server.tokenId])).toMatchObject({ status: 'revoked' });
  await until(() => streams.every(({ hasEnded }) => hasEnded));
  for (const { messages } of streams) expect(messages.at(-1)).toMatchObject({ failure: { code: 'denied' } });
  expect([(await waiting).http, (await server.call('ls')).http, kept.hasEnded]).toEqual([401, 401, false]);
  expect((await box.ok(['serve', 'token', 'ls'])).tokens).toMatchObject([{ name: 'other' }]);
  expect(await box.json(['serve', 'token', 'rm', server.tokenId])).toMatchObject({ code: 'not-found' });
});

test("a cluster's token is listed and revoked through any address, and opens only its own", async () => {
  const box = sandbox();
  const [first, second] = ['http://127.0.0.1:1', 'http://127.0.0.1:2'];
  const tokens = (NOMAD_ADDR, ...words) =>
    box.ok(['--cluster', 'serve', 'token', ...words], { env: { NOMAD_ADDR } });
  const { id, token } = await tokens(first, 'add', 'phone');
  const opens = (NOMAD_ADDR) =>
    new Tokens(
      placeOf({
        isCluster: true,
        environment: { NOMAD_ADDR, XDG_STATE_HOME: box.path('home/.local/state') },
      }),
    ).check(token) !== undefined;
  expect([first, second].map(opens)).toEqual([true, false]);
  expect((await tokens(second, 'ls')).tokens).toMatchObject([{ id, isElsewhere: true }]);
  await tokens(second, 'rm', token);
  expect(opens(first)).toBe(false);
});

test('a token that is revoked while its request is on its way changes nothing', async () => {
  const [box, server] = await withPine();
  const request = server.open('POST', '/api/prompt', { expect: '100-continue', 'idempotency-key': 'a' });
  request.flushHeaders();
  await once(request, 'continue');
  await server.call('sign-out');
  request.end(JSON.stringify({ id: 'pine', text: 'late', queue: true }));
  expect((await once(request, 'response'))[0].statusCode).toBe(401);
  expect((await box.ok(['queue', 'ls', 'pine'])).prompts).toEqual([]);
});

test('an agent can neither serve nor make a token', async () => {
  const box = sandbox();
  await serve(box);
  for (const words of [['--port', '0'], ['link'], ['token', 'add', 'mine']])
    expect(await box.json(['serve', ...words], { env: { ST_AGENT: 'dev3.pine' } })).toMatchObject({
      code: 'denied',
    });
});

test('Host and Origin must be its own or those of its front, on WebSockets too', async () => {
  const box = sandbox();
  const server = await serve(box, ['--public-url', FRONT]);
  const cases = [
    [{ origin: server.url }, true],
    [{ host: 'localhost:9000', origin: 'http://localhost:9000' }, true],
    [{ host: 'desk.example.invalid', origin: FRONT }, true],
    [{ origin: FRONT }, true],
    [{ host: 'other.example.invalid' }, false],
    [{ host: 'localhost.example.invalid' }, false],
    [{ host: 'other.example.invalid', 'x-forwarded-host': 'localhost' }, false],
    [{ host: 'desk.example.invalid', origin: 'http://desk.example.invalid' }, false],
    [{ origin: 'http://127.0.0.1:3000' }, false],
    [{ origin: 'null' }, false],
  ];
  for (const [headers, isTaken] of cases) {
    const answers = [
      server.get('/', headers),
      server.get('/api/session', headers),
      server.socket('fleet', headers),
    ];
    const statuses = (await Promise.all(answers)).map(({ http }) => http);
    expect(statuses, JSON.stringify(headers)).toEqual(isTaken ? [200, 200, 101] : [403, 403, 403]);
  }
  for (const url of [
    'http://desk.example.invalid',
    `${FRONT}/below`,
    'https://a:b@desk.example.invalid',
    'desk',
  ])
    expect(await box.json(['serve', '--public-url', url]), url).toMatchObject({ code: 'usage' });
});

test('every answer has a strict content security policy', async () => {
  const server = await serve(sandbox());
  const policyOf = async (path) => (await server.get(path)).headers['content-security-policy'];
  for (const path of ['/', '/page.js', '/api/session', '/nothing']) {
    expect(await policyOf(path)).toMatch(/^default-src 'none';.* frame-ancestors 'none'/);
    expect(await policyOf(path)).not.toMatch(/unsafe|\*|https?:|data:/);
  }
  expect(await policyOf('/')).not.toBe(await policyOf('/'));
});

test('a caller can name no other catalog, and no file', async () => {
  const [box, { call }] = await withPine();
  const secret = box.write('secret.kdl', spec('secret', task('exec')));
  const refused = [
    ['ls', { catalog: box.root }],
    ['ls', { host: 'other' }],
    ['ls', { cluster: true }],
    ['agent-publish', { specFile: secret, expectAbsent: true }],
    ['message-ls', { id: 'pine', allowFlat: true }],
    ['agent-digest', { bundle: box.root }],
  ];
  for (const [name, options] of refused) expect((await call(name, options)).http, name).toBe(400);
  for (const name of ['apply', 'gc', 'gc-apply', 'plugin-install', 'init', 'detach', 'up', 'serve-token-add'])
    expect((await call(name)).http, name).toBe(404);

  const tries = [
    ...[secret, '../../../../../../secret.kdl'].flatMap((filename) =>
      ['message-read', 'resource-read', 'resource-remove', 'message-archive'].map((name) => [
        name,
        { id: 'pine', filename },
      ]),
    ),
    ['profile-show', { name: '../../secret' }],
    ['logs', { tasks: ['../../secret.kdl'] }],
    ['context-write', { id: '../..', text: 'x' }],
    ['message-send', { to: '../outside', as: 'pine', body: 'x' }],
    ['plugin-rm', { name: '../../..' }],
  ];
  const outside = () => snapshot(box.root, (path) => ['catalog', 'home'].includes(path));
  const before = outside();
  for (const [name, options] of tries) expect((await call(name, options)).status, name).toBe('error');
  expect(outside()).toEqual(before);
});

test.each(['server', 'token', 'link'])('a read-only %s changes nothing', async (kind) => {
  const [box, server] = await withPine(kind === 'server' ? ['--read-only'] : []);
  let client = server;
  if (kind === 'token')
    client = clientOf(
      server.url,
      bearer((await box.ok(['serve', 'token', 'add', 'eyes', '--read-only'])).token),
    );
  if (kind === 'link') {
    const { key, headers } = await signIn(server, codeIn(await box.ok(['serve', 'link', '--read-only'])));
    client = clientOf(server.url, { cookie: headers['set-cookie'][0].split(';')[0], 'tenure-key': key });
  }
  const { paths } = await client.get('/api/openapi.json');
  const { operations } = await client.get('/api/session');
  const writes = Object.keys(paths).filter((path) => paths[path].post && !operations.includes(path.slice(5)));
  expect(writes).toEqual(expect.arrayContaining(['/api/send', '/api/answer', '/api/rm', '/api/settle']));
  for (const path of writes) expect((await client.call(path.slice(5))).http, path).toBe(403);
  expect((await client.socket(TERMINAL)).http).toBe(403);

  const fleet = await client.socket('fleet');
  const { launch } = (await until(() => fleet.agent('pine'))).tasks[0];
  const screen = await client.socket(`screen?launch=${launch}&columns=50&rows=20`);
  await until(() => screen.output());
  screen.send({ base64: btoa('\x03') });
  screen.send({ size: { columns: 30, rows: 10 } });
  fs.appendFileSync(box.seat('pine', 'main.out'), 'still here');
  await until(() => screen.output().includes('still here'));
  expect(await client.call('peek', { task: 'pine' })).toMatchObject({ columns: 80, rows: 24 });
  expect(isAlive(box.pids('pine')[0])).toBe(true);
});

test('a browser that a read-only server has signed in stays read-only', async () => {
  const box = sandbox();
  const first = await serve(box, ['--read-only']);
  const { key, headers } = await signIn(first, first.code);
  const client = clientOf((await serve(box)).url, {
    cookie: headers['set-cookie'][0].split(';')[0],
    'tenure-key': key,
  });
  expect(await client.get('/api/session')).toMatchObject({ isReadOnly: true });
});

test('failed logins are bounded, and lock nobody out who has a token', async () => {
  const server = await serve(sandbox());
  const tries = await Promise.all(Array.from({ length: 25 }, (_, index) => signIn(server, `wrong ${index}`)));
  expect(tries.filter(({ http }) => http === 401)).toHaveLength(20);
  expect(await signIn(server, server.code)).toMatchObject({ http: 429, headers: { 'retry-after': '60' } });
  expect((await server.get('/api/session', bearer('wrong'))).http).toBe(429);
  expect((await server.get('/api/session')).http).toBe(200);
});

test('bodies and messages are bounded', async () => {
  const [, server] = await withPine();
  for (const [path, bytes] of [
    ['/api/prompt', 4 * 2 ** 20 + 1],
    ['/api/sign-in', 1025],
  ]) {
    const request = server.open('POST', path, { 'content-length': bytes }).on('error', () => undefined);
    request.flushHeaders();
    expect((await once(request, 'response'))[0].statusCode).toBe(413);
    request.destroy();
  }
  for (const message of [{ base64: 'A'.repeat(2 ** 20) }, { size: { columns: 1e9, rows: 1 } }, 'words']) {
    const terminal = await server.socket(TERMINAL);
    terminal.send(message);
    await until(() => terminal.hasEnded);
  }
  expect((await server.call('ls')).http).toBe(200);
});

test("one token's streams and calls are bounded, and leave room for another's", async () => {
  const [box, server] = await withPine();
  const streams = await Promise.all(Array.from({ length: 33 }, () => server.socket('fleet')));
  await until(() => streams.every(({ messages }) => messages.length > 0));
  expect(streams.flatMap(({ messages }) => messages[0].failure?.code ?? [])).toEqual(['in-use']);

  const waits = Array.from({ length: 17 }, () =>
    server.call('peek', { task: 'pine', waitFor: 'go', timeoutMs: 600_000 }),
  );
  expect(await Promise.race(waits)).toMatchObject({ http: 429, code: 'in-use' });
  const other = clientOf(server.url, bearer((await box.ok(['serve', 'token', 'add', 'other'])).token));
  expect((await other.call('send', { task: 'pine', text: 'go' })).http).toBe(200);
  expect((await Promise.all(waits)).filter(({ http }) => http === 200)).toHaveLength(16);
});

test('connections are bounded, and one that never finishes its request is dropped', async () => {
  const server = await serve(sandbox());
  const fleet = await server.socket('fleet');
  const answers = [];
  const hang = () => {
    const socket = net.connect(server.port, '127.0.0.1').on('error', () => undefined);
    onTestFinished(() => socket.destroy());
    let answer = '';
    socket.on('data', (bytes) => (answer += bytes)).on('close', () => answers.push(answer));
    socket.write('POST /api/sign-in HTTP/1.1\r\nHost: localhost\r\n');
  };
  for (let count = 0; count < 520; count += 1) hang();
  await until(() => answers.length === 520);
  expect(answers.filter((answer) => answer === '').length).toBeGreaterThan(0);
  expect(answers.filter((answer) => answer.startsWith('HTTP/1.1 408')).length).toBeGreaterThan(400);
  expect([fleet.hasEnded, (await server.get('/api/session')).http]).toEqual([false, 200]);
});

test('a client that does not read holds up no other, and is dropped', async () => {
  const flood = 'touch main.out; echo $$ >> main.pids; read go; seq 3000000; exec tail -c +1 -f main.out';
  const [box, server] = await withPine([], task('pty', 'main', flood));
  const fleet = await server.socket('fleet');
  const { launch } = (await until(() => fleet.agent('pine'))).tasks[0];
  const slow = await server.socket(`screen?launch=${launch}&columns=80&rows=24`);
  await until(() => slow.output());
  slow.socket.pause();
  await server.call('send', { task: 'pine', keys: ['enter'] });
  fs.appendFileSync(box.seat('pine', 'main.out'), report('blocked', 'Flooded?'));
  await until(() => fleet.agent('pine').note === 'Flooded?', 'the flood to pass', 300_000);
  expect((await server.call('ls')).http).toBe(200);
  // It reads nothing, so only a write can show it that it has been dropped.
  await until(() => (slow.socket.ping(), slow.hasEnded));
});
