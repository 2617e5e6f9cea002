import fs from 'node:fs';
import { expect, test } from 'vitest';
import { KeyReader } from '../../../src/operations/terminal/key-reader.js';
import { commandOf, processesIn, signal, until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';
import { failure, runningAgent } from '../../support/scenes.js';
import { attach, detach, recorder } from './support.js';

const shellTask = async (command) =>
  (
    await runningAgent(
      'pty',
      task(
        'pty',
        'main',
        command.replace('READY', () => 'echo $$ >> main.pids; echo ready'),
      ),
    )
  ).box;

test('six sends at once give six lines', async () => {
  const box = await recorder();
  const texts = [0, 1, 2, 3, 4, 5].map((index) => `msg${index}`);
  await Promise.all(texts.map((text) => box.ok(['send', 'pine', text, '--key', 'enter'])));
  await until(() => box.input().length === 30);
  expect(box.input().split('\r').sort()).toEqual(['', ...texts]);
});

test("Enter comes after Codex's paste window", async () => {
  const box = await recorder();
  // A busy machine can delay the first read, but never hasten the second.
  const gaps = [];
  for (let tries = 0; tries < 5 && !gaps.some((ms) => ms > 150); tries += 1) {
    await box.ok(['send', 'pine', 'text', '--key', 'enter']);
    await box.gets('text\r'.repeat(tries + 1));
    const [[textAtMs], [enterAtMs]] = box.reads().slice(-2);
    if (box.reads().at(-1)[1] === '\r') gaps.push(enterAtMs - textAtMs);
  }
  expect(Math.max(...gaps)).toBeGreaterThan(150);
});

test('text that starts with a dash gets a hint, which works', async () => {
  const box = await recorder();
  for (const command of ['send', 'prompt'])
    expect(await box.json([command, 'pine', '- item'])).toMatchObject({
      ...failure('usage', 2),
      message: expect.stringContaining(`-- '- item'`),
    });
  await box.ok(['send', 'pine', '--key', 'tab', '--', '- item']);
  expect(await box.gets('\t')).toBe('- item\t');
});

test('--stdin sends its bytes as they are', async () => {
  const box = await recorder();
  const bytes = ['\xef\xbb\xbfa\r\n\0', 'caf\xe9 \xff'];
  for (const text of bytes) await box.ok(['send', 'pine', '--stdin'], { input: Buffer.from(text, 'latin1') });
  expect(await box.gets('\xff')).toBe(bytes.join(''));
  expect(
    await box.json(['send', 'pine', '--stdin', '--paste'], { input: Buffer.from([0xff]) }),
  ).toMatchObject(failure('usage', 2));
});

test('a line that Linux would cut is refused whole, also when it comes in parts', async () => {
  const box = await shellTask('stty -echo; READY; exec cat > got');
  const send = (text) => box.json(['send', 'pine', text]);
  const refusal = { ...failure('io'), message: expect.stringContaining('4095 bytes') };
  expect(await send(`short\n${'a'.repeat(4096)}\n`)).toMatchObject(refusal);
  expect(await send('b'.repeat(4000))).toMatchObject({ exit: 0 });
  expect(await send('c'.repeat(96))).toMatchObject(refusal);
  expect(await send(`${'d'.repeat(95)}\n`)).toMatchObject({ exit: 0 });
  expect(await until(() => box.read(box.seat('pine', 'got')))).toBe(`${'b'.repeat(4000)}${'d'.repeat(95)}\n`);
});

test('send says so if the program has not read it all, or ends first', async () => {
  const box = await shellTask(
    'stty raw -echo; READY; until [ -e go ]; do sleep 0.05; done; head -c 600000 > /dev/null',
  );
  const send = (bytes) => box.json(['send', 'pine', '--stdin'], { input: 'x'.repeat(bytes) });
  expect(await send(500_000)).toMatchObject({
    exit: 0,
    warning: expect.stringContaining('has not read all'),
  });
  const second = send(500_000);
  box.write(box.seat('pine', 'go'), '');
  const result = await second;
  expect(result.warning ?? result.message).toMatch(/ended before it had taken all|has not read all/);
});

test('a paste of several MiB reaches a slow program whole, with no send and no detach inside it', async () => {
  const paste = `\x1b[200~${'0123456789é\x1c\r'.repeat(200_000)}\x1b[201~`;
  const box = await shellTask(
    'stty raw -echo; READY; head -c 100 > got; until [ -e go ]; do sleep 0.05; done; exec cat >> got',
  );
  const got = box.seat('pine', 'got');
  const terminal = attach(box);
  await terminal.shows('ready');
  terminal.type(paste);
  await until(() => box.read(got));
  await box.ok(['send', 'pine', 'after']);
  box.write(box.seat('pine', 'go'), '');
  await until(() => fs.statSync(got).size === Buffer.byteLength(paste) + 5);
  expect(box.read(got) === `${paste}after`).toBe(true);
  await detach(terminal);
});

test('a viewer is told of keys that did not arrive', async () => {
  const box = await shellTask('stty raw -echo; READY; exec sleep 600');
  const terminal = attach(box, { cols: 120 });
  await terminal.shows('ready');
  await detach(terminal, `${'x'.repeat(400_000)}\x1c`);
  expect(terminal.lines().join()).toMatch(
    /\d+ bytes that you typed did not arrive: the program was not reading/,
  );
});

test('a viewer is told of keys that the task did not live to read', async () => {
  const box = await shellTask('stty raw -echo; READY; until [ -e go ]; do sleep 0.05; done');
  const terminal = attach(box, { cols: 120 });
  await terminal.shows('ready');
  // Keys that the viewer has not read yet would go to the user's shell, and not be lost.
  const viewer = processesIn(box.root).find((pid) => commandOf(pid).endsWith('attach pine'));
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync(`/proc/${viewer}/io`, 'utf8'))[1]);
  const before = bytesRead();
  terminal.type('x'.repeat(400_000));
  await until(() => bytesRead() - before >= 400_000);
  box.write(box.seat('pine', 'go'), '');
  await terminal.shows('that you typed did not arrive');
});

test.each(['SIGKILL', 'SIGSTOP'])(
  'a paste whose viewer gets %s is ended, so later keys are keys',
  async (name) => {
    const box = await recorder();
    const terminal = attach(box);
    await terminal.shows('ready');
    terminal.type('\x1b[200~half');
    await box.gets('half');
    signal(
      processesIn(box.root).find((pid) => commandOf(pid).endsWith('attach pine')),
      name,
    );
    await box.ok(['send', 'pine', '.']);
    expect(await box.gets('.')).toBe('\x1b[200~half\x1b[201~.');
  },
);

test('keys that a slow link has split are put together, and a lone escape still arrives', async () => {
  const heard = [];
  const reader = new KeyReader({
    keys: (data) => heard.push(data.toString()),
    detach: () => heard.push('detach'),
    report: () => false,
  });
  for (const byte of Buffer.from('é\x1b[A\x1b[92;5u\x1b')) reader.read(Buffer.from([byte]));
  await until(() => heard.length === 4);
  expect(heard).toEqual(['é', '\x1b[A', 'detach', '\x1b']);
});
