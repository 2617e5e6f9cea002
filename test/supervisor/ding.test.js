import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, processesIn, signal, until } from '../support/processes.js';
import { task } from '../support/sandbox.js';
import { LISTENS, nameAt, office } from '../operations/mail/support.js';

const BACKLOG = '[DING] unread st2 messages remain; check your inbox';
const noticeOf = (name, subject = '(no subject)', from = 'oak') =>
  `[DING] new st2 message: [id:${name.slice(14, 20)}] ${subject} (from ${from}); check your inbox`;
const age = (path, minutes) => fs.utimesSync(path, 1, Date.now() / 1000 - 60 * minutes);

async function listening(nodes = [], options = undefined) {
  const box = office();
  box.declare('pine', LISTENS, 'ding', ...nodes);
  const supervisor = await box.supervise([], options);
  await box.ok(['wait', 'pine', '--until', 'idle']);
  const findings = async () =>
    (await box.json(['doctor'])).findings.filter(({ code }) => code === 'unannounced-mail');
  return Object.assign(box, { supervisor, findings });
}

/** Notices keep their order, so one more shows that nothing else was due. */
async function expectOnly(box, lines) {
  await box.untilHeard('pine', lines.length);
  const last = noticeOf(await box.mail('oak', 'pine'));
  await until(() => box.heard('pine').includes(last), 'the last notice');
  expect(box.heard('pine')).toEqual([...lines, last]);
}

test('each message gets one notice, in order and without a process of its own', async () => {
  const box = await listening();
  await box.pid('oak');
  const processes = processesIn(box.root).length;
  const first = await box.mail('oak', 'pine', '--subject', ` a\t\x1b[31m\u2028 ${'é'.repeat(200)}`);
  // As a file sync would bring them: late, and damaged.
  await box.untilHeard('pine', 1);
  box.write(box.inbox('pine', nameAt(1)), Buffer.from([0xff]));
  await expectOnly(box, [
    noticeOf(first, `a [31m ${'é'.repeat(153)}`),
    noticeOf(nameAt(1), undefined, 'unknown'),
  ]);
  expect(processesIn(box.root)).toHaveLength(processes);
  expect([await box.findings(), box.read(box.seat('pine', 'status'))]).toEqual([[], 'available\n']);

  fs.rmSync(box.seat('pine', 'resources'), { recursive: true });
  await expectOnly(box, box.heard('pine'));
});

test('mail that comes before the supervisor has heard of the launch gets its own notice', async () => {
  const box = office();
  box.declare('pine', LISTENS, 'ding');
  // The keeper has started the task, and is about to record that.
  const trap = { at: '^writeFile .*/dev3.pine/.*jsonl', action: 'SIGSTOP', inKeeper: true };
  const keeper = await until((await box.supervise([], { trap })).trapped);
  const name = await box.mail('oak', 'pine');
  signal(keeper.pid, 'SIGCONT');
  await expectOnly(box, [noticeOf(name)]);
});

test('a notice waits for the turn to end, and is dropped if its message is archived by then', async () => {
  const box = await listening();
  box.write(box.seat('pine', 'busy'), '');
  await box.ok(['prompt', 'pine', 'work']);
  const [handled, left] = [await box.mail('oak', 'pine'), await box.mail('oak', 'pine')];
  await box.ok(['message', 'archive', 'pine', handled]);
  expect([box.heard('pine'), await box.findings()]).toEqual([['work'], []]);
  fs.unlinkSync(box.seat('pine', 'busy'));
  await expectOnly(box, ['work', noticeOf(left)]);
});

test.each([
  ['is lifted', (box) => box.ok(['status', 'pine', '--set', 'busy'])],
  ['expires', (box) => age(box.seat('pine', 'status'), 16)],
])('dnd holds a notice until it %s', async (_, end) => {
  const box = await listening();
  await box.ok(['status', '--as', 'pine', '--set', 'dnd']);
  const name = await box.mail('oak', 'pine');
  await box.ok(['prompt', 'pine', 'first', '--wait']);
  expect(await box.findings()).toMatchObject([{ message: expect.stringContaining('dnd') }]);
  expect(box.heard('pine')).toEqual(['first']);
  await end(box);
  await expectOnly(box, ['first', noticeOf(name)]);
});

test('a new supervisor repeats no notice, and gives one line for all the mail that came without one', async () => {
  const box = await listening();
  const isNoted = (name) => box.read(box.hostPath('notices/pine.json'))?.includes(name);
  const [told, handled] = [await box.mail('oak', 'pine'), await box.mail('oak', 'pine')];
  await until(() => isNoted(told) && isNoted(handled));
  await box.supervisor.stop('SIGKILL');
  await box.ok(['message', 'archive', 'pine', handled]);
  const second = await box.supervise();
  // Mail that comes before its first look at the inbox counts as old. At that look it forgets the archived message.
  await until(() => !isNoted(handled));
  await expectOnly(box, [noticeOf(told), noticeOf(handled)]);
  await until(async () => JSON.parse(box.read(box.hostPath('notices/pine.json'))).told.length === 2);
  await second.stop();
  const before = box.heard('pine');
  for (let count = 0; count < 2; count += 1) await box.mail('oak', 'pine');
  expect(await box.findings()).toMatchObject([
    { message: expect.stringMatching(/^2 messages .* no supervisor/) },
  ]);
  await box.supervise();
  await expectOnly(box, [...before, BACKLOG]);
});

test('a supervisor that is killed each time before it notes a notice does not repeat it', async () => {
  const trap = { at: '^rename .*notices/pine.json', action: 'SIGKILL' };
  const box = await listening([], { trap });
  const name = await box.mail('oak', 'pine');
  await box.supervisor.done;
  for (let time = 0; time < 2; time += 1) expect((await box.run(['up'], { trap })).signal).toBe('SIGKILL');
  await box.supervise();
  await until(() => box.read(box.hostPath('notices/pine.json')));
  await expectOnly(box, [noticeOf(name)]);
});

test('a full disk neither stops a notice nor repeats it', async () => {
  const box = await listening([], { trap: { at: '^rename .*notices/', action: 'ENOSPC', always: true } });
  await expectOnly(box, [noticeOf(await box.mail('oak', 'pine'))]);
});

test('a new launch is reminded of unread mail, but mail that crashes its reader is announced three times', async () => {
  const box = await listening(['restart { attempts 100; delay "0s" }']);
  box.write(box.seat('pine', 'fatal'), '[DING]');
  const name = await box.mail('oak', 'pine');
  await box.pid('pine', 'main', 4);
  fs.unlinkSync(box.seat('pine', 'fatal'));
  await expectOnly(box, [noticeOf(name), BACKLOG, BACKLOG]);
});

test('restarts that were ordered do not count as crashes', async () => {
  const box = await listening();
  const name = await box.mail('oak', 'pine');
  for (let launch = 1; launch <= 4; launch += 1) {
    await box.untilHeard('pine', launch);
    await box.ok(['wait', 'pine', '--until', 'done']);
    await box.ok(['restart', 'pine']);
  }
  await expectOnly(box, [noticeOf(name), ...Array(4).fill(BACKLOG)]);
});

test("a notice keeps a subject's words, and none of its signs that could act", async () => {
  const box = await listening();
  const plain = 'fix #1: "a" is 50% done! see a/b.js?';
  const active = '@a $b `c` ;d |e &f <g> (h) !i \u202e\u200b\u{e0041}j\\';
  await expectOnly(box, [
    noticeOf(await box.mail('oak', 'pine', '--subject', plain), plain),
    noticeOf(
      await box.mail('oak', 'pine', '--subject', active),
      '＠a ＄b ｀c｀ ；d ｜e ＆f ＜g＞ （h） ！i j＼',
    ),
  ]);
});

test('mail for a suspended agent is announced when it resumes, and an agent without ding hears nothing', async () => {
  const box = await listening();
  box.declare('oak', LISTENS);
  await box.mail('pine', 'oak');
  await box.ok(['agent', 'suspend', 'pine']);
  await until(() => !isAlive(box.pids('pine')[0]));
  await box.mail('oak', 'pine');
  await box.ok(['agent', 'resume', 'pine']);
  await expectOnly(box, [BACKLOG]);
  expect([box.heard('oak'), box.read(box.seat('oak', 'status'))]).toEqual([[], undefined]);
});

test('nothing is typed into a program that reports no state, and doctor says so', async () => {
  const box = office();
  box.declare('pine', 'ding', task('pty', 'main', 'echo $$ >> main.pids; exec cat > heard'));
  await box.supervise();
  await box.untilRow('dev3.pine.main', 'running');
  await box.mail('oak', 'pine');
  expect((await box.ok(['doctor'])).findings).toMatchObject([
    { code: 'unannounced-mail', agent: 'dev3.pine', message: expect.stringContaining('reports no state') },
  ]);
  await box.ok(['send', 'pine', 'mine', '--key', 'enter']);
  expect(await box.untilHeard('pine', 1)).toEqual(['mine']);
});

test("a live agent's presence does not expire, dnd gives way, and a stopped agent's expires", async () => {
  const box = office();
  const words = { pine: 'busy', oak: 'dnd', elm: 'nonsense', fir: 'busy', ash: 'dnd' };
  for (const [identity, word] of Object.entries(words)) {
    box.declare(identity, task('exec'), ...(identity === 'fir' ? ['desired-state "suspended"'] : []));
    age(box.write(box.seat(identity, 'status'), `${word}\n`), identity === 'ash' ? 10 : 20);
  }
  await box.supervise();
  const presences = async () => (await box.ok(['ls'])).agents.map(({ status }) => status).join();
  await until(async () => (await presences()) === 'dnd,unknown,unknown,available,busy');
  expect(Date.now() - fs.statSync(box.seat('ash', 'status')).mtimeMs).toBeGreaterThan(9 * 60_000);
});

test("a live agent's presence is renewed while its spec is broken", async () => {
  const box = office();
  await box.upOnce();
  await box.pid('pine');
  box.declare('pine', task('exec'), 'no-such-node');
  age(box.write(box.seat('pine', 'status'), 'busy\n'), 20);
  await box.supervise();
  await until(
    () => Date.now() - fs.statSync(box.seat('pine', 'status')).mtimeMs < 10 * 60_000,
    'the renewal',
  );
});

const PARKS = ['restart { attempts 1; delay "0s"; mode "fail" }', task('exec', 'main', 'exit 3')];

test("an agent's supervisor gets one message when it is parked, whoever is killed, and can reply", async () => {
  const box = office();
  box.declare('elm', 'supervisor "pine"', ...PARKS);
  const trap = { at: '^unlink .*pine/resources/inbox', action: 'SIGKILL' };
  expect((await box.run(['up'], { trap })).signal).toBe('SIGKILL');
  const supervisor = await box.supervise();
  await until(() => supervisor.stdout.includes('parked'));
  const messages = await box.list('pine', '--include-body');
  expect(messages).toMatchObject([
    {
      from: 'st2.dev3',
      subject: 'crash-loop: dev3.elm parked',
      tags: ['crash-loop'],
      body: expect.stringContaining('tenure restart dev3.elm.main'),
    },
  ]);
  await box.ok(['message', 'reply', messages[0].filename, '--as', 'pine', '-m', 'seen']);
  await box.json(['restart', 'elm']);
  await until(async () => (await box.list('pine')).length === 2);
});

test('an agent whose supervisor takes no mail is parked all the same', async () => {
  const box = office();
  box.declare('elm', 'supervisor "nobody"', ...PARKS);
  const supervisor = await box.supervise();
  await until(() => supervisor.stdout.includes('its supervisor was not told'));
  expect((await box.untilRow('dev3.elm.main', ({ hold }) => hold?.code === 'parked')).restarts).toBe(1);
});

test('st2 ding, as a task of its own, announces mail and leaves with the terminal', async () => {
  const box = office();
  box.declare('pine', LISTENS);
  await box.upOnce();
  const ding = box.st2(['ping', '--identity', 'pine', '--root', box.catalog, '--interval', '20']);
  await until(() => box.read(box.seat('pine', 'status')));
  await expectOnly(box, []);
  await box.ok(['down', '--catalog', box.catalog]);
  expect(await ding).toMatchObject({ code: 0, stderr: '' });
});
