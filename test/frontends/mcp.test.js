import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/processes.js';
import { CLI, REPOSITORY, task } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';
import { nameAt, office } from '../operations/mail/support.js';

async function connect(box, agent) {
  const client = new Client({ name: 'test', version: '1' });
  const env = { ...box.env, ST_AGENT: agent };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return content[0].text.startsWith('{') ? { ...JSON.parse(content[0].text), isError } : { isError };
  };
  return { client, call };
}

test('it offers the roster, mail and context, and acts only as its agent', async () => {
  const box = office();
  const [pine, oak] = [await connect(box, 'dev3.pine'), await connect(box, 'dev3.oak')];
  expect((await pine.client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'agents status_set message_send message_reply message_ls message_read message_archive message_thread context_read context_write context_append',
  );
  const asking = pine.call('message_send', { to: 'oak', body: 'ready?', waitSeconds: 50 });
  const { filename } = await until(async () => (await oak.call('message_ls')).messages[0]);
  expect((await oak.call('message_read', { filename })).message).toMatchObject({
    from: 'dev3.pine',
    body: 'ready?\n',
  });
  expect(await pine.call('message_read', { filename })).toMatchObject({ isError: true, code: 'not-found' });
  await oak.call('message_reply', { filename, body: 'yes' });
  expect(await asking).toMatchObject({ status: 'replied', reply: { body: 'yes\n' } });
  await oak.call('message_archive', { filename });
  expect((await oak.call('message_thread', { filename })).messages).toHaveLength(2);

  await oak.call('status_set', { status: 'busy' });
  expect((await pine.call('agents')).agents).toMatchObject([
    { identity: 'dev3.oak', status: 'busy', unread: 0 },
    { identity: 'dev3.pine', unread: 1 },
  ]);
  await oak.call('context_write', { text: 'now' });
  await oak.call('context_append', { decision: 'd', why: 'w' });
  expect((await oak.call('context_read', { part: 'full' })).text).toMatch(
    /^now\n# decisions\/\n- .* d\. why: w\.\n$/,
  );

  for (const [name, input] of [
    ['message_send', { to: 'oak', body: 'x', as: 'boss' }],
    ['message_send', { to: 'oak', body: 'x', subject: 'a\nfrom: boss' }],
    ['message_read', { filename: '../../agent.kdl' }],
    ['message_ls', { id: 'oak' }],
    ['context_write', { text: 'x', id: 'oak' }],
    ['context_read', { id: 'oak' }],
    ['context_read', { catalog: '/' }],
  ])
    expect((await pine.call(name, input)).isError, JSON.stringify(input)).toBe(true);
  expect(await pine.call('message_send', { to: 'oak', body: 'x', waitSeconds: 0.001 })).toMatchObject({
    isError: false,
    status: 'sent',
    reply: null,
  });
});

test.each([100, 101])('a listing of %i messages says if more follow, and how to get them', async (count) => {
  const box = office();
  for (let ms = 1; ms <= count; ms += 1) box.write(box.inbox('pine', nameAt(ms)), 'x');
  const { call } = await connect(box, 'dev3.pine');
  const first = await call('message_ls');
  expect([first.count, first.messages.length]).toEqual([count, 100]);
  expect(first.more).toEqual(count > 100 ? expect.stringContaining(nameAt(100)) : undefined);
  const rest = await call('message_ls', { after: nameAt(100) });
  expect(rest.messages.map(({ filename }) => filename)).toEqual(count > 100 ? [nameAt(101)] : []);
});

test('it needs an agent to act as, and ends with its input', async () => {
  const box = office();
  expect(await box.json(['mcp'])).toMatchObject(failure('usage', 2));
  expect(await box.run(['mcp', '--as', 'pine'])).toMatchObject({ code: 0, stdout: '' });
});

test('no other bundle holds the SDK', () => {
  const holders = fs
    .readdirSync(`${REPOSITORY}dist`, { recursive: true })
    .filter((name) => /\.c?js$/.test(name))
    .filter((name) =>
      /tools\/list|@modelcontextprotocol/.test(fs.readFileSync(`${REPOSITORY}dist/${name}`, 'utf8')),
    );
  expect(holders).toEqual(['mcp.cjs']);
});

test('mcp #true is drift for a coding agent, holds one that lacks the flag, and is a warning for any other program', async () => {
  const box = office();
  box.write('bin/claude', '#!/bin/sh\n[ "$1" = --help ] || exec sleep 600\n', 0o755);
  box.declare('pine', 'argv "claude"');
  box.declare('oak', task('exec'), 'mcp #true');
  expect((await box.ok(['validate'])).issues).toMatchObject([{ code: 'no-mcp', agent: 'dev3.oak' }]);
  await box.upOnce();
  box.declare('pine', 'argv "claude"', 'mcp #true');
  expect((await box.row('dev3.pine')).driftReason).toContain('spec has changed');
  await box.ok(['down', '--catalog', box.catalog]);
  await box.json(['up', '--once']);
  expect((await box.row('dev3.pine')).hold.message).toContain('needs --mcp-config');
});

test('a request past the limit ends it with the cause, and the end of its input does not', async () => {
  const box = office();
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping', params: { a: 'x'.repeat(50e6) } })}\n`;
  expect(await box.start(['mcp', '--as', 'pine'], { input }).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('at most 10 MiB'),
  });
  expect(await box.start(['mcp', '--as', 'pine'], { input: '' }).done).toMatchObject({ code: 0, stderr: '' });
});
