import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { until } from '../../support/processes.js';
import { resultOf, snapshot, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { caught } from '../../support/steps.js';
import { openTerminal } from '../../support/terminal.js';
import { NAME, nameAt, office } from './support.js';

const send = (to, ...flags) => ['message', 'send', to, '--as', 'oak', ...flags];

test('a message is sent, listed, read, answered and archived', async () => {
  const box = office();
  const env = { ST_AGENT: 'dev3.oak' };
  const sent = await box.run(['message', 'send', 'pine', '--subject', 'a: b', '--tags', 'x, ,y'], {
    env,
    input: '---\nhi',
  });
  const name = sent.stdout.trimEnd();
  expect(name).toMatch(NAME);
  expect(box.namesIn(box.inbox('pine'))).toEqual([name]);
  expect(box.read(box.inbox('pine', name))).toBe(
    '---\nfrom: dev3.oak\nsubject: a: b\ntags: x, y\n---\n---\nhi\n',
  );
  expect(await box.sh(`tenure message ls pine; tenure message read pine ${name}`)).toBe(
    `# 1 message in pine inbox\n${name}  from dev3.oak  a: b\nfrom:        dev3.oak\nsubject:     a: b\ntags:        x, y\n\n---\nhi\n`,
  );
  expect((await box.ok(['ls'])).agents.map(({ unread }) => unread)).toEqual([0, 1]);
  expect(await box.sh('tenure ls')).toMatch(/ MAIL\n.* 0\n.* 1\n$/);

  for (let time = 0; time < 2; time += 1) await box.ok(['message', 'archive', name, '--as', 'pine']);
  expect([await box.list('pine'), box.namesIn(box.archive('pine'))]).toEqual([[], [name]]);
  expect(await box.ok(['message', 'read', 'pine', name])).toMatchObject({ box: 'archive' });
  const { filename } = await box.ok(['message', 'reply', name, '--as', 'pine', '-m', '- a list\n- of two']);
  const second = await box.ok(['message', 'reply', filename, '-m', ''], { env });
  expect(await box.list('oak', '--include-body')).toMatchObject([
    { from: 'pine', subject: 're: a: b', inReplyTo: name, tags: [], body: '- a list\n- of two\n' },
  ]);
  expect(await box.list('pine', '--include-body')).toMatchObject([{ subject: 're: a: b', body: '' }]);
  expect((await box.ok(['message', 'thread', second.filename])).messages).toMatchObject(
    [name, filename, second.filename].map((one, depth) => ({ filename: one, depth })),
  );
});

test("the library gives the CLI's results, and its messages keep their order", async () => {
  const box = office();
  const site = { catalog: box.catalog, host: 'dev3', as: 'oak' };
  const sent = await Promise.all(
    ['a', 'b', 'c'].map((body) => tenure.sendMessage({ ...site, to: 'oak', body })),
  );
  const [{ filename }] = sent;
  await tenure.writeContext({ ...site, text: 'now' });
  await tenure.addResource({ ...site, url: 'file:x' });
  for (const [result, line] of [
    [await tenure.listMessages(site), 'message ls'],
    [await tenure.readMessage({ ...site, filename }), `message read ${filename}`],
    [await tenure.messageThread({ ...site, filename }), `message thread ${filename}`],
    [await tenure.readContext(site), 'context read'],
    [await tenure.listResources(site), 'resource ls'],
    [await tenure.sendMessage({ ...site, to: 'elm', body: '' }), 'message send elm'],
  ])
    expect(result).toStrictEqual(
      JSON.parse((await box.run([...line.split(' '), '--as', 'oak', '--json'])).stdout),
    );
  const { messages } = await tenure.listMessages({ ...site, includeBody: true });
  expect(messages.map(({ body }) => body)).toEqual(['a\n', 'b\n', 'c\n']);
  for (const bad of [
    { body: undefined },
    { body: '\ud800' },
    { tags: 'a' },
    { subject: 1 },
    { to: undefined },
  ])
    expect(await tenure.sendMessage({ ...site, to: 'oak', body: '', ...bad })).toMatchObject({
      code: 'usage',
    });
});

test('no text adds a header, no name is a path, and nothing is written then', async () => {
  const box = office();
  const name = await box.mail('oak', 'pine');
  const before = snapshot(box.catalog, (path) => path === '.tenure');
  const paths = ['../../agent.kdl', `../inbox/${name}`, `${name}\n`, 'now.md'];
  for (const args of [
    send('pine', '--subject', 'a\nfrom: boss'),
    send('pine', '--subject', 'a\rb'),
    send('pine', '--tags', 'a\n---'),
    send('pine', '--in-reply-to', 'x\npriority: high'),
    send('../pine'),
    send('pine', '--timeout', '1s'),
    ['message', 'send', 'pine'],
    ...['a\nsubject: b', '../x', ' oak'].map((actor) => ['message', 'send', 'pine', '--as', actor]),
    ['message', 'send', 'pine', '--as', 'agents', '--wait'],
    ['message', 'ls', '..', '--orphan'],
    ['resource', 'add', 'a:b\ntitle: c', '--as', 'oak'],
    ...[
      'message read',
      'message reply',
      'message archive',
      'message thread',
      'resource read',
      'resource remove',
    ].flatMap((command) =>
      paths
        .slice(0, command === 'message read' ? 4 : 1)
        .map((path) => [...command.split(' '), path, '--as', 'pine']),
    ),
  ])
    expect(await box.json(args, { input: 'x' }), args.join(' ')).toMatchObject(failure('usage', 2));
  expect(await box.json(send('pine'), { input: Buffer.from([0xff]) })).toMatchObject(failure('usage', 2));
  expect(snapshot(box.catalog, (path) => path === '.tenure')).toEqual(before);
});

test('a message holds at most 1 MiB, header included, but a larger one of st2 can be read', async () => {
  const box = office();
  const body = `${'x'.repeat(2 ** 20 - '---\nfrom: oak\n---\n'.length - 1)}\n`;
  const { path } = await box.ok(send('pine'), { input: body });
  expect(fs.statSync(path).size).toBe(2 ** 20);
  expect(await box.json(send('pine'), { input: `x${body}` })).toMatchObject(failure('usage', 2));
  expect((await box.spawn('sh', ['-c', 'yes | tenure message send pine --as oak']).done).stderr).toContain(
    '1.0 MiB',
  );
  box.write(box.inbox('oak', nameAt(1)), body + body);
  expect((await box.ok(['message', 'read', 'oak', nameAt(1)])).message.body).toBe(body + body);
});

test("other writers' files are read as st2 reads them", async () => {
  const box = office();
  const texts = [
    '---\r\nfrom : a \r\nsubject: 1\r\nsubject: 2: 3\r\nodd\r\nx: y\r\npriority: high\r\ntags: ,p,,q\r\n--- end\r\nbody\r\n',
    '---\nfrom: a\nno end',
    'from: a\n---\n',
    '---\n---',
    '',
  ];
  texts.forEach((text, index) => box.write(box.inbox('pine', nameAt(index + 1, 'ilou00')), text));
  for (const other of ['notes.md', '.message.tmp-1-1', nameAt(9, 'AAAAAA')])
    box.write(box.inbox('pine', other), '');
  expect(await box.list('pine', '--include-body')).toMatchObject([
    { ts: 1, from: 'a', subject: '2: 3', priority: 'high', tags: ['p', 'q'], body: 'body\r\n' },
    ...[texts[1], texts[2], '', ''].map((body) => ({
      from: null,
      subject: null,
      tags: [],
      body,
      problem: null,
    })),
  ]);
  expect((await box.list('pine', '--since', '3')).map(({ ts }) => ts)).toEqual([4, 5]);
  expect((await box.list('pine', '--from', 'a')).map(({ ts }) => ts)).toEqual([1]);
  expect(await box.json(['message', 'reply', nameAt(2, 'ilou00'), '--as', 'pine'])).toMatchObject(
    failure('not-found'),
  );
});

test('--since gives a message that was sent earlier, if it came later', async () => {
  const box = office();
  const [early, late] = [nameAt(1000), nameAt(2000)];
  // A file's times move in steps of some milliseconds, so a command stands between each two.
  box.write(box.inbox('pine', early), 'x');
  await box.list('pine');
  await box.mail('oak', 'pine');
  const { ts } = (await box.list('pine')).at(-1);
  expect(await box.list('pine', '--since', String(ts))).toEqual([]);
  box.write(box.inbox('pine', late), 'x');
  expect(await box.list('pine', '--since', String(ts))).toMatchObject([{ filename: late }]);
});

test('one damaged file hides no other, and is named', async () => {
  const box = office();
  const good = await box.mail('oak', 'pine');
  box.write(box.inbox('pine', nameAt(1)), Buffer.from('---\nfrom: a\n---\n\xff', 'latin1'));
  execFileSync('mkfifo', [box.inbox('pine', nameAt(2))]);
  fs.mkdirSync(box.inbox('pine', nameAt(3)));
  fs.symlinkSync(box.write('secret', 'hunter2'), box.inbox('pine', nameAt(4)));
  fs.truncateSync(box.write(box.inbox('pine', nameAt(5)), ''), 2 ** 32);
  const { messages, warnings } = await box.ok(['message', 'ls', 'pine', '--include-body']);
  expect(messages.map(({ from, body }) => [from, body])).toEqual([
    ['a', '\ufffd'],
    ...Array(4).fill([null, '']),
    ['oak', 'the body\n'],
  ]);
  expect(warnings).toEqual([1, 2, 3, 4, 5].map((ms) => expect.stringContaining(nameAt(ms))));
  expect((await box.ok(['message', 'thread', good])).warnings).toHaveLength(5);
  expect(await box.json(['message', 'read', 'pine', nameAt(4)])).toMatchObject(failure('io'));
  await box.sh(`tenure message read pine ${nameAt(1)} --raw | cmp - ${box.inbox('pine', nameAt(1))}`);
  for (const ms of [1, 2, 4, 5]) await box.ok(['message', 'archive', 'pine', nameAt(ms)]);
  expect(box.namesIn(box.inbox('pine'))).toEqual([nameAt(3), good]);
});

test.each([
  ['a file', (path) => fs.writeFileSync(path, '')],
  ['a link to nowhere', (path) => fs.symlinkSync('gone', path)],
])('an inbox that is %s is an error, not an empty one', async (_, spoil) => {
  const box = office();
  const name = await box.mail('pine', 'oak');
  fs.mkdirSync(box.seat('pine', 'resources'));
  spoil(box.inbox('pine'));
  expect(await box.json(['message', 'ls', 'pine'])).toMatchObject(failure('io'));
  expect((await box.st2(['message', 'ls', 'pine', '--count'])).code).toBe(1);
  expect((await box.json(send('pine'))).exit).toBe(1);
  expect(await box.json(['message', 'thread', name])).toMatchObject({ status: 'incomplete', exit: 1 });
  expect((await box.json(['ls'])).agents[1]).toMatchObject({
    unread: null,
    problems: [{ code: 'unreadable-inbox' }],
  });
  expect((await box.json(['doctor'])).findings).toContainEqual(
    expect.objectContaining({ code: 'unreadable-inbox', severity: 'fault' }),
  );
});

test('the archive wins, but a copy that differs is not deleted', async () => {
  const box = office();
  for (const [ms, archived] of [
    [1, 'whole'],
    [2, 'wh'],
  ]) {
    box.write(box.inbox('pine', nameAt(ms)), 'whole');
    box.write(box.archive('pine', nameAt(ms)), archived);
  }
  expect((await box.ok(['ls'])).agents[1].unread).toBe(0);
  expect(await box.list('pine')).toEqual([]);
  await box.ok(['message', 'archive', 'pine', nameAt(2)]);
  expect([box.namesIn(box.inbox('pine')), box.read(box.archive('pine', nameAt(2)))]).toEqual([
    [nameAt(2)],
    'wh',
  ]);
});

test('no writer follows a symlink, so an archive that is the inbox loses nothing', async () => {
  const box = office();
  const name = await box.mail('oak', 'pine');
  fs.symlinkSync('inbox', box.archive('pine'));
  fs.symlinkSync(box.path('home'), box.seat('oak', 'resources'));
  await box.list('pine');
  for (const args of [['message', 'archive', 'pine', name], send('oak'), ['context', 'write', 'oak']])
    expect(await box.json(args, { input: 'x' })).toMatchObject(failure('managed'));
  expect([box.namesIn(box.inbox('pine')), box.namesIn(box.path('home'))]).toEqual([[name], []]);
});

test('mail to a retired or unpublished agent is refused, and its old mail stays readable', async () => {
  const box = office();
  const name = await box.mail('oak', 'pine');
  const { filename: answer } = await box.ok(['message', 'reply', name, '--as', 'pine']);
  await box.ok(['agent', 'suspend', 'pine']);
  await box.mail('oak', 'pine');
  await box.upOnce();
  await box.ok(['agent', 'retire', 'pine']);
  expect(await box.json(send('pine'))).toMatchObject(failure('retired'));
  expect((await box.unpublish('pine')).status).toBe('removed');
  for (const args of [
    send('pine'),
    send('dev3.pine'),
    send('elm'),
    ['message', 'reply', answer, '--as', 'oak'],
  ])
    expect(await box.json(args)).toMatchObject(failure('not-found'));
  expect(await box.list('pine')).toHaveLength(2);
  expect((await box.ok(['message', 'read', 'pine', name])).message.body).toBe('the body\n');
  expect((await box.ok(['message', 'thread', answer])).messages).toHaveLength(2);
});

test('an agent whose whole seat has gone is not taken for a guest', async () => {
  const box = office();
  const name = await box.mail('dev3.pine', 'oak');
  // The message shows in the inbox before the send is over. The look for a reply comes after that.
  const trap = { at: '^readdir .*oak/resources/inbox', action: 'SIGSTOP' };
  const sender = box.start([...send('pine'), '--wait', '--json'], { trap });
  await caught(sender);
  fs.renameSync(box.seat('pine'), box.path('gone'));
  sender.child.kill('SIGCONT');
  expect(resultOf(await sender.done)).toMatchObject({
    ...failure('not-found'),
    filename: expect.stringMatching(NAME),
  });
  expect(await box.json(['message', 'reply', name, '--as', 'oak'])).toMatchObject(failure('not-found'));
  expect(box.namesIn(box.catalog)).toEqual(['agents']);
});

test('an archive that fails for a read-only inbox leaves the message unread', async () => {
  const box = office();
  const name = await box.mail('oak', 'pine');
  fs.chmodSync(box.inbox('pine'), 0o555);
  const unprivileged = process.getuid() === 0 ? 'setpriv --bounding-set -dac_override' : '';
  const output = await box.sh(`! ${unprivileged} tenure message archive pine ${name} 2>&1`);
  fs.chmodSync(box.inbox('pine'), 0o755);
  expect(output).toMatch(/^tenure: io: EACCES/);
  expect(await box.list('pine')).toHaveLength(1);
});

test('a name that fits two seats is ambiguous for every command', async () => {
  const box = office();
  const name = await box.mail('oak', 'pine');
  box.write('catalog/agents/other/pine/agent.kdl', `agent { ${task('exec')} }`);
  box.write('catalog/team/oak/agent.kdl', `agent "oak" { host "dev3"; ${task('exec')} }`);
  for (const args of [
    send('pine'),
    send('dev3.oak'),
    ['message', 'ls', 'pine'],
    ['message', 'reply', name, '--as', 'pine'],
  ])
    expect(await box.json(args)).toMatchObject(failure('ambiguous'));
  expect((await box.ok(send('other.pine'))).path).toContain('/agents/other/pine/resources/inbox/');
});

test('a thread has all branches by time or as a tree, and a cycle ends', async () => {
  const box = office();
  const put = (ms, parent) =>
    box.write(box.inbox(ms % 2 ? 'pine' : 'oak', nameAt(ms)), `---\nin-reply-to: ${nameAt(parent)}\n---\n`);
  for (const pair of [
    [1, 99],
    [2, 1],
    [3, 1],
    [4, 2],
    [5, 6],
    [6, 5],
    [7, 7],
  ])
    put(...pair);
  const times = async (...args) =>
    (await box.ok(['message', 'thread', ...args])).messages.map(({ ts }) => ts);
  expect(await times('ignored', nameAt(3))).toEqual([1, 2, 3, 4]);
  expect([await times(nameAt(5)), await times(nameAt(7))]).toEqual([[5, 6], [7]]);
  expect((await box.sh(`tenure message thread ${nameAt(4)} --tree`)).match(/^ *\d+/gm)).toEqual([
    '0000000000001',
    '  0000000000002',
    '    0000000000004',
    '  0000000000003',
  ]);
  expect(await box.json(['message', 'thread', nameAt(99)])).toMatchObject(failure('not-found'));
});

test('the tree of a long talk grows only with its length', async () => {
  const box = office();
  fs.mkdirSync(box.inbox('pine'), { recursive: true });
  for (let nth = 1; nth <= 2000; nth += 1)
    fs.writeFileSync(
      box.inbox('pine', nameAt(nth)),
      `---\nfrom: oak\nin-reply-to: ${nameAt(nth - 1)}\n---\nx`,
    );
  const lines = (await box.sh(`tenure message thread ${nameAt(1)} --tree`)).trimEnd().split('\n');
  expect([lines.length, lines.at(-1).trimStart()]).toEqual([2000, expect.stringMatching(/^\[1999\] /)]);
  expect(lines.filter((line) => line.length > 120)).toEqual([]);
});

test('send --wait returns the reply, also to a sender that no spec declares', async () => {
  const box = office();
  const waiting = box.start(['message', 'send', 'pine', '--as', 'ada', '-m', 'well?', '--wait']);
  const { filename } = await until(async () => (await box.list('pine'))[0]);
  await box.mail('oak', 'ada');
  await box.ok(['message', 'reply', filename, '--as', 'pine', '-m', 'yes']);
  expect(await waiting.done).toMatchObject({ code: 0, stdout: 'yes\n' });
  expect(await box.list('--as', 'ada')).toHaveLength(2);
  expect((await box.ok(['validate'])).issues).toEqual([]);
});

test('a wait that fails says that the message was sent', async () => {
  const box = office();
  const timedOut = await box.json(send('pine', '--wait', '--timeout', '0s'));
  expect(timedOut).toMatchObject({ ...failure('timeout'), filename: box.namesIn(box.inbox('pine'))[0] });
  const waiting = box.start(send('pine', '--wait', '--json'));
  await until(async () => (await box.list('pine')).length === 2);
  await box.ok(['agent', 'retire', 'pine']);
  expect(resultOf(await waiting.done)).toMatchObject({
    ...failure('retired'),
    filename: expect.stringMatching(NAME),
  });
});

test.each(['SIGINT', 'SIGTERM'])('a wait that %s ends says so too', async (signal) => {
  const box = office();
  const sender = box.start(['--json', ...send('pine', '-m', 'x', '--wait')]);
  const filename = await until(() => box.namesIn(box.inbox('pine')).find((name) => NAME.test(name)));
  expect(resultOf(await sender.stop(signal))).toMatchObject({ ...failure('aborted'), filename });
});

test("a message cannot control the reader's terminal", async () => {
  const box = office();
  const name = await box.mail('oak', 'pine', '--subject', '\x1b]0;x\x07', '-m', '\x1b[2Jbody');
  const terminal = openTerminal(box, `tenure message ls pine; tenure message read pine ${name}; sleep 600`);
  await terminal.shows('from oak  \\u{1b}]0;x\\u{7}');
  await terminal.shows('\\u{1b}[2Jbody');
  expect((await box.ok(['message', 'read', 'pine', name])).message.body).toBe('\x1b[2Jbody\n');
});

test('a body that reads like --help is a usage error, never a success that sent nothing', async () => {
  const box = office();
  for (const body of ['--help', '-h', '--version']) {
    const words = ['message', 'send', 'pine', '--as', 'oak', '-m', body];
    expect([(await box.run(words)).code, (await box.st2(words)).code], body).toEqual([2, 2]);
  }
  await box.ok(['message', 'send', 'pine', '--as', 'oak', '--message=--help']);
  expect(await box.list('pine', '--include-body')).toMatchObject([{ body: '--help\n' }]);
});
