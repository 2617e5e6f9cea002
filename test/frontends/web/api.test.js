import fs from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { blocksOf, sectionOf } from '../../docs/pages.js';
import { commandOf, isAlive, processesIn, signal, until } from '../../support/processes.js';
import { testWith } from '../../support/programs.js';
import { sandbox, sha256, spec, task } from '../../support/sandbox.js';
import { checkAgainstSchema } from '../../support/schemas.js';
import { puppet, report } from '../top/support.js';
import { serve } from './support.js';

const keyed = (key) => ({ 'idempotency-key': key });
const workersIn = (box) => processesIn(box.root).filter((pid) => commandOf(pid).includes('serve-worker'));
const say = (box, ...words) => fs.appendFileSync(box.seat('pine', 'main.out'), report(...words));

async function withPine(node = puppet(), ...flags) {
  const box = sandbox();
  box.declare('pine', node);
  await box.supervise(flags);
  await box.pid('pine');
  return [box, await serve(box)];
}

test('a publisher swaps, retires and unpublishes, and the status follows the exit code', async () => {
  const box = sandbox();
  await box.supervise();
  const { call } = await serve(box);
  const [first, second] = [spec('pine', task('exec')), spec('pine', task('exec'), 'description "größer"')];
  const publish = (text, expectation) => call('agent-publish', { spec: text, ...expectation });
  expect(await publish(first, { expectAbsent: true })).toMatchObject({
    http: 200,
    afterSha256: sha256(first),
  });
  const pid = await box.pid('pine');
  expect(await publish(second, { expectAbsent: true })).toMatchObject({
    http: 409,
    status: 'generation-conflict',
    headers: { 'tenure-exit-code': '3' },
  });
  expect(await publish(second, { expectSha256: sha256(first) })).toMatchObject({
    afterSha256: sha256(second),
  });
  expect(await publish('agent {', { expectAbsent: true })).toMatchObject({ http: 422, code: 'invalid-spec' });
  expect(await publish(first, { expectAbsent: 'yes' })).toMatchObject({ http: 400, code: 'usage' });

  const unpublish = () => call('agent-unpublish', { id: 'dev3.pine', expectSha256: box.digest('pine') });
  expect(await unpublish()).toMatchObject({ http: 422, code: 'not-retired' });
  expect(await call('agent-retire', { id: 'pine', wait: true })).toMatchObject({ http: 200 });
  expect([await unpublish(), isAlive(pid)]).toMatchObject([{ http: 200, status: 'removed' }, false]);
});

testWith('curl', 'jq')("the guide's publisher works as it is written", async () => {
  const box = sandbox();
  await box.supervise();
  const { url } = await serve(box);
  box.write('pine.kdl', spec('pine', task('exec')));
  const script = blocksOf('docs/publish-from-a-program.md', 'sh').find((block) => block.includes('curl'));
  const output = await box.sh(script.replace('http://127.0.0.1:7431', url));
  expect(output).toContain('"status":"removed"');
});

test('a body that is not an object of options in JSON is refused with the cause', async () => {
  const { call, get } = await serve(sandbox());
  for (const body of ['{"id":', '[]', 'null', '{"__proto__":{}}', Buffer.from('{"id":"\xff"}', 'latin1')])
    expect(await call('agent-show', body), String(body)).toMatchObject({ http: 400, code: 'usage' });
  for (const body of ['', '\ufeff{}\r\n'])
    expect(await call('ls', body)).toMatchObject({ http: 200, agents: [] });
  expect(await call('agent-show?id=pine')).toMatchObject({ http: 400 });
  expect(await get('/api/ls')).toMatchObject({ http: 405, code: 'usage' });
  expect(await get('/api/%zz')).toMatchObject({ http: 400, code: 'usage' });
});

test('the OpenAPI file is valid, and describes what is offered', async () => {
  const [, { call, get }] = await withPine();
  const { http, headers, ...description } = await get('/api/openapi.json');
  expect([http, headers['content-type']]).toEqual([200, expect.stringContaining('json')]);
  expect(await new Validator().validate(structuredClone(description))).toEqual({ valid: true });

  const { operations } = await get('/api/session');
  const posts = Object.keys(description.paths).filter((path) => description.paths[path].post);
  expect(posts.toSorted()).toEqual([...operations, 'settle'].map((name) => `/api/${name}`).toSorted());
  const ajv = new Ajv({ strict: false }).addSchema(description, 'api');
  const fits = (name, part, value) =>
    ajv.validate(`api#/paths/~1api~1${name}/post/${part}/content/application~1json/schema`, value);
  expect(fits('ls', 'responses/200', await call('ls'))).toBe(true);
  expect(fits('ls', 'responses/200', await call('tasks'))).toBe(false);
  const bodies = [{ spec: 'x' }, { spec: 1 }, { specFile: 'x' }];
  expect(bodies.map((body) => fits('agent-publish', 'requestBody', body))).toEqual([true, false, false]);
  expect([1, 1.5].map((lines) => fits('peek', 'requestBody', { task: 'a', lines }))).toEqual([true, false]);
});

test('the reference names exactly the commands that are not offered', async () => {
  const { COMMANDS } = await import('../../support/commands.js');
  const { operations } = await (await serve(sandbox())).get('/api/session');
  const withheld = [...COMMANDS.keys()].filter(
    (command) => !operations.includes(command.replaceAll(' ', '-')),
  );
  const [sentence] = /These are not offered[^.]*/.exec(sectionOf('docs/reference/http.md', 'Operations'));
  const named = [...sentence.matchAll(/`([^`]+)`/g)].map(([, name]) => name.replace(/\s+/, ' '));
  const isNamed = (command) => named.some((name) => `${command} `.startsWith(`${name} `));
  expect([...COMMANDS.keys()].filter(isNamed)).toEqual(withheld);
});

test('the streams give the fleet, its changes alone, and the journal', async () => {
  const [box, server] = await withPine();
  box.declare('oak', puppet());
  await box.pid('oak');
  const streams = [await server.events('fleet'), await server.socket('fleet')];
  const journal = await server.events('events?agent=pine');
  for (const stream of streams) await until(() => stream.agent('oak')?.state === 'running');
  say(box, 'blocked', 'May I?');
  for (const stream of streams) {
    await until(() => stream.agent('pine').request);
    expect(stream.messages.find(({ agents }) => agents?.some(({ request }) => request))).toMatchObject({
      order: ['dev3.pine', 'dev3.oak'],
      agents: [{ state: 'blocked', needsPerson: true, request: { dialog: { request: 'May I?' } } }],
    });
  }
  await until(() => journal.messages.some(({ event }) => event?.type === 'activity'));
  expect(journal.messages[0]).toMatchObject({ type: 'event', event: { agent: 'dev3.pine' } });
  for (const message of [...streams[0].messages, ...journal.messages])
    checkAgainstSchema(message, { name: 'tenure.http-stream.v1' });

  const wrong = await server.events('transcript?id=nobody');
  await until(() => wrong.hasEnded);
  expect(wrong.messages.at(-1)).toMatchObject({ type: 'end', failure: { code: 'not-found' } });
  expect(await server.get('/api/transcript?id=pine&last=x')).toMatchObject({ http: 400 });
  journal.response.destroy();
  await until(() => workersIn(box).length === 0, 'the workers to end with their streams');
});

test('a call with a key is made once, also across a kill of the server, and its key can be settled', async () => {
  const [box, server] = await withPine();
  const options = { id: 'pine', text: 'once', queue: true };
  const answers = await Promise.all([1, 2, 3].map(() => server.call('prompt', options, keyed('a'))));
  await server.stop('SIGKILL');
  const { call } = await serve(box);
  answers.push(await call('prompt', options, keyed('a')), await call('settle', {}, keyed('a')));
  const { prompts } = await box.ok(['queue', 'ls', 'pine']);
  expect(prompts).toHaveLength(1);
  for (const answer of answers) expect(answer).toMatchObject({ http: 200, promptId: prompts[0].promptId });

  expect(await call('prompt', { ...options, text: 'other' }, keyed('a'))).toMatchObject({ http: 400 });
  expect(await call('settle', {}, keyed('b'))).toMatchObject({ code: 'aborted' });
  expect(await call('prompt', options, keyed('b'))).toMatchObject({ code: 'aborted' });
  expect((await box.ok(['queue', 'ls', 'pine'])).prompts).toHaveLength(1);
});

test('a call whose process is killed is not repeated, and does not pass for undone', async () => {
  const [box, { call }] = await withPine();
  const options = { id: 'pine', text: 'once', queue: true, wait: true };
  const answer = call('prompt', options, keyed('a'));
  await until(async () => (await box.ok(['queue', 'ls', 'pine'])).prompts.length === 1);
  signal(workersIn(box)[0], 'SIGKILL');
  expect(await answer).toMatchObject({ http: 500, code: 'internal' });
  expect(await call('prompt', options, keyed('a'))).toMatchObject({ code: 'runtime-unknown' });
});

test.each(['SIGKILL', 'SIGTERM'])(
  '%s to the server disturbs no task and no change, and leaves no reader',
  async (name) => {
    const lingering =
      'trap "touch told; until [ -e go ]; do sleep 0.05; done; exit" TERM; echo $$ >> main.pids';
    const [box, server] = await withPine(
      task('exec', 'main', `${lingering}; while :; do sleep 0.05; done`, 'stop-timeout "10m"'),
    );
    box.declare('oak', puppet());
    const oak = await box.pid('oak');
    const journal = await server.socket('events');
    const terminal = await server.socket('terminal?task=oak&columns=50&rows=20');
    await until(() => journal.messages.length > 0 && terminal.output());
    const retiring = server.call('agent-retire', {
      id: 'pine',
      wait: true,
      unpublish: true,
      timeoutMs: 600_000,
    });
    retiring.catch(() => undefined);
    await until(() => box.read(box.seat('pine', 'told')) === '');

    expect(await server.stop(name)).toMatchObject(name === 'SIGTERM' ? { code: 0 } : { signal: name });
    await until(() => workersIn(box).length === 1, 'the readers to end');
    box.write(box.seat('pine', 'go'), '');
    await until(() => workersIn(box).length === 0);
    expect([box.read(box.seat('pine', 'agent.kdl')), isAlive(oak)]).toEqual([undefined, true]);
  },
);

test('a wait ends when its caller hangs up', async () => {
  const [box, server] = await withPine();
  const request = server.open('POST', '/api/peek').on('error', () => undefined);
  request.end(JSON.stringify({ task: 'pine', waitFor: 'never', timeoutMs: 600_000 }));
  await until(() => workersIn(box).length === 1);
  request.destroy();
  await until(() => workersIn(box).length === 0);
});

test('a notification links to its agent while a server runs', async () => {
  const [box, first] = await withPine(puppet(), '--notify', 'cat >> "$HOME/told"');
  await first.stop();
  const told = async (count) => {
    const lines = () => (box.read('home/told') ?? '').split('\n').slice(0, -1);
    say(box, 'blocked', `question ${count}`);
    await until(() => lines().length === count);
    return JSON.parse(lines().at(-1)).url;
  };
  const server = await serve(box, ['--public-url', 'https://desk.example.invalid/']);
  expect(await told(1)).toBe('https://desk.example.invalid/#/agents/dev3.pine');
  await server.stop('SIGKILL');
  expect(await told(2)).toBe(null);
  expect(await box.json(['serve', 'link'])).toMatchObject({ code: 'not-running' });
});

test('new works in a known checkout, and in no other', async () => {
  const box = sandbox();
  await box.sh(
    'for name in one two; do git init -qb main $name; git -C $name -c user.name=T -c user.email=t@example.invalid commit -qm first --allow-empty; done',
  );
  await box.supervise();
  const argv = ['sleep', '600'];
  await box.ok(['new', 'oak', '--', ...argv], { cwd: box.path('two') });
  const { call, get } = await serve(box, [], { cwd: box.path('one') });
  const { projects } = await get('/api/projects');
  expect(projects.map(({ path }) => path)).toEqual([box.path('one'), box.path('two')]);
  expect(await call('new', { name: 'a', argv })).toMatchObject({ workspace: box.path('one.worktrees/a') });
  expect(await call(`new?project=${projects[1].id}`, { name: 'b', argv })).toMatchObject({
    workspace: box.path('two.worktrees/b'),
  });
  expect(await call(`new?project=${box.path('two')}`, { name: 'c', argv })).toMatchObject({ http: 404 });
});

test("no other command loads the server's library", async () => {
  const box = sandbox();
  box.copyBuild();
  const files = fs.readdirSync(box.path('dist')).filter((name) => /\.c?js$/.test(name));
  expect(files.filter((name) => box.read(`dist/${name}`).includes('FST_ERR_'))).toEqual(['web.cjs']);
  box.write('dist/web.cjs', 'this does not parse');
  const cli = box.path('dist/tenure.cjs');
  for (const line of ['ls', '--help', 'serve token ls']) await box.ok(line.split(' '), { cli });
  expect(await box.json(['serve', '--port', '0'], { cli })).toMatchObject({ code: 'internal' });
});

testWith('prlimit')('a server that is out of descriptors refuses the call, and lives on', async () => {
  const box = sandbox();
  const server = await serve(box);
  const soft = /^Max open files +(\d+)/m.exec(box.read(`/proc/${server.pid}/limits`))[1];
  // Enough for a connection and a token's file, but not for a worker's pipes.
  const room = fs.readdirSync(`/proc/${server.pid}/fd`).length + 4;
  await box.sh(`prlimit --pid ${server.pid} --nofile=${room}:`);
  expect(await server.call('ls')).toMatchObject({
    http: 500,
    message: expect.stringContaining('nothing was done'),
  });
  await box.sh(`prlimit --pid ${server.pid} --nofile=${soft}:`);
  expect((await server.call('ls')).http).toBe(200);
});
