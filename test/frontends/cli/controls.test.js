// What others wrote must not drive or reorder the terminal of whoever reads it.
import { expect, test } from 'vitest';
import { openTop, puppet, report } from '../top/support.js';
import { running } from '../../agents/support/rig.js';
import { until } from '../../support/processes.js';
import { sandbox, spec, task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';

const BIDI = '\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069';
const C1 = '\x85\x9b\x9d';
const RAW = new RegExp(`[${BIDI}${C1}]`);
// Letters of scripts that run from right to left are no controls, and stay.
const LETTERS = 'שלום';
const TEXT = `${LETTERS} a${BIDI}${C1}z`;

async function onTerminal(box, command) {
  const terminal = openTerminal(box, `${command}; echo "exit $?"; exec sleep 600`);
  await until(() => /exit \d/.test(terminal.raw), command);
  return terminal.raw;
}

function expectEscaped(output) {
  expect(output).not.toMatch(RAW);
  expect(output).toContain(LETTERS);
  expect(output).toMatch(/\\u\{61c\}.*\\u\{200f\}|\\u061c.*\\u200f/);
}

test('mail and context are escaped on a terminal, and exact in JSON and for a script', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const header = `---\nfrom: ada\nsubject: ${TEXT.replace('\x85', '')}\n---\n`;
  const name = '1767225600000-aaaaaa.md';
  box.write(box.seat('pine', 'resources/inbox', name), `${header}${TEXT}\n`);
  await box.ok(['context', 'write', '--as', 'pine'], { input: `${TEXT}\n` });
  const read = `message read pine ${name}`;
  for (const command of ['message ls pine', read, `message thread pine ${name}`, 'context read pine'])
    for (const flag of ['', '--json']) expectEscaped(await onTerminal(box, `tenure ${command} ${flag}`));
  expectEscaped(await onTerminal(box, `tenure ${read} --raw`));
  expectEscaped((await box.run(['message', 'ls', 'pine'])).stdout);

  expect((await box.ok(read.split(' '))).message.body).toBe(`${TEXT}\n`);
  expect((await box.run(['context', 'read', 'pine'])).stdout).toBe(`${TEXT}\n`);
});

test('a log is escaped on a terminal, and exact in a pipe', async () => {
  const box = sandbox();
  box.write('catalog/logs/dev3.pine.log', `${TEXT}\n`);
  for (const flags of ['', '--timestamps', '--json'])
    expectEscaped(await onTerminal(box, `tenure logs dev3.pine ${flags}`));
  const follower = box.start(['logs', 'dev3.pine', '-f', '--json']);
  await until(() => follower.stdout.endsWith('\n'));
  expectEscaped(follower.stdout);
  expect((await box.run(['logs', 'dev3.pine'])).stdout).toBe(`${TEXT}\n`);
});

test('a diff and an error are escaped, also for a pager', async () => {
  const box = sandbox();
  box.write('fleet/pine/agent.kdl', spec('pine', task('exec')));
  box.write('fleet/pine/notes.md', `${TEXT}\n`, 0o644);
  expectEscaped((await box.run(['apply', 'fleet', '--set', 'home', '--dry-run'])).stdout);
  expectEscaped((await box.run([TEXT])).stderr);
  expectEscaped((await box.run(['peek', TEXT])).stderr);
});

test('a transcript is escaped, and so is an answer unless a script takes it', async () => {
  const box = await running('claude');
  box.write('text', TEXT);
  expectEscaped(await onTerminal(box, 'tenure prompt pine --stdin --wait < text'));
  expect((await box.run(['prompt', 'pine', TEXT, '--wait'])).stdout).toContain(`a${BIDI}`);
  for (const flags of [[], ['--json']])
    expectEscaped((await box.run(['transcript', 'pine', ...flags])).stdout);
});

test('what an agent asks or shows reaches no list, event or notification raw', async () => {
  const box = sandbox();
  box.declare('pine', puppet());
  await box.supervise(['--notify', 'cat >> told']);
  await box.pid('pine');
  await box.sh(`cat >> ${box.seat('pine', 'main.out')}`, {
    input: `shown ${LETTERS} a${BIDI}z\n${report('blocked', `asked ${TEXT}`)}`,
  });
  await until(() => box.read('told')?.endsWith('\n'), 'a notification');
  const top = await openTop(box, { cols: 170 });
  for (const word of ['asked', 'shown']) await top.shows(`${word} ${LETTERS}`);

  const outputs = [top.raw, box.read('told')];
  for (const command of ['ls', 'agent show pine', 'events', 'wait pine --until blocked'])
    for (const flags of [[], ['--json']])
      outputs.push((await box.run([...command.split(' '), ...flags])).stdout);
  for (const output of outputs) {
    expect(output).not.toMatch(RAW);
    expect(output).toContain(LETTERS);
  }
  expectEscaped((await box.run(['peek', 'pine'])).stdout);
});
