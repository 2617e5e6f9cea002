import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';

import { expect, test } from 'vitest';
import { catchUp } from '../../../src/runtime/usage/catch-up.js';
import { UsageMeter } from '../../../src/runtime/usage/meter.js';
import { zstdFrameOf } from '../../support/zstd.js';
import { signal, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';

// They only hold a conversation open. The tests write its transcript.
const PROGRAMS = {
  claude: `mkdir -p ~/.claude/sessions; echo "{\\"sessionId\\":\\"$ID\\"}" > ~/.claude/sessions/$$.json; exec sleep 900`,
  codex: 'mkdir -p ~/.codex/thread-writer-locks; exec sleep 900 3> ~/.codex/thread-writer-locks/$ID.lock',
};
const UNKNOWN = { inputTokens: null, cachedInputTokens: null, outputTokens: null, costUsd: null };

const counts = (inputTokens, cachedInputTokens, outputTokens) => ({
  inputTokens,
  cachedInputTokens,
  outputTokens,
});
const lineOf = (fields, atMs = Date.now()) => `${JSON.stringify({ timestamp: new Date(atMs), ...fields })}\n`;

function response(id, output, { model = 'large', atMs } = {}) {
  const usage = {
    input_tokens: 10,
    cache_creation_input_tokens: 5,
    cache_read_input_tokens: 100,
    output_tokens: output,
  };
  return lineOf({ type: 'assistant', message: { id, model, usage } }, atMs);
}

function total(startTime, responses, outputTokens, costUSD) {
  const [inputTokens, cacheReadInputTokens] = [15 * responses, 100 * responses];
  const modelUsage = { 'large[1m]': { inputTokens, cacheReadInputTokens, outputTokens, costUSD } };
  return `${JSON.stringify({ type: 'cost-state', startTime, modelUsage })}\n`;
}

function scene(program = 'claude') {
  const box = sandbox();
  const id = randomUUID();
  const transcript = box.path(
    program === 'claude'
      ? `home/.claude/projects/-work/${id}.jsonl`
      : `home/.codex/sessions/2026/01/02/rollout-T-${id}.jsonl`,
  );
  box.write(
    `bin/${program}`,
    `#!/bin/sh\ncase "$*" in *--help*) exit;; esac\nID=${id}\n${PROGRAMS[program]}\n`,
    0o755,
  );
  fs.mkdirSync(dirname(transcript), { recursive: true });
  const namesIn = (...path) =>
    fs.existsSync(box.hostPath('usage', ...path)) ? fs.readdirSync(box.hostPath('usage', ...path)) : [];
  return Object.assign(box, {
    transcript,
    append: (...lines) => fs.appendFileSync(transcript, lines.join('')),
    usage: (...args) => box.json(['usage', ...args]),
    rowOf: async (name) => (await box.usage(name)).usage[0],
    ledger: (name) => box.hostPath('usage/agents', name, 'days', namesIn('agents', name, 'days')[0]),
    async launch(name) {
      box.declare(
        name,
        `exec "main" { argv "${program}" "${program === 'claude' ? '-p' : 'exec'}" "work"; }`,
      );
      await box.upOnce();
      const isFollowed = () =>
        namesIn('agents', name, 'open').length > 0 && namesIn('agents', name, 'lookouts').length === 0;
      await until(isFollowed, 'its conversation to be noted');
    },
  });
}

test('a response counts once, by its last whole line, whoever reads and however often', async () => {
  const box = scene();
  box.append(response('before', 1000, { atMs: Date.now() - 60_000 }));
  await box.launch('pine');
  expect(await box.rowOf('pine')).toMatchObject({ agent: 'dev3.pine', ...counts(0, 0, 0), unknown: null });

  const last = response('one', 7);
  box.append(response('one', 1, { atMs: Date.parse(JSON.parse(last).timestamp) }), last.slice(0, 90));
  expect(await box.rowOf('pine')).toMatchObject(counts(15, 100, 1));
  // A writer of the ledger is killed in the middle of an entry.
  fs.appendFileSync(box.ledger('pine'), '\x1e{"type":"respo');
  box.append(
    last.slice(90),
    response('two', 2, { model: 'small' }),
    response('own', 9, { model: '<synthetic>' }),
  );
  const rows = await Promise.all([1, 2, 3].map(() => box.rowOf('pine')));
  expect(rows).toMatchObject(Array(3).fill(counts(30, 200, 9)));

  const size = fs.statSync(box.ledger('pine')).size;
  expect((await box.usage('--by', 'model')).usage).toMatchObject([
    { model: 'large', ...counts(15, 100, 7) },
    { model: 'small', ...counts(15, 100, 2) },
  ]);
  expect(fs.statSync(box.ledger('pine')).size).toBe(size);

  // The file is replaced by one that is no shorter, with other lines first.
  fs.writeFileSync(box.transcript, response('three', 30) + fs.readFileSync(box.transcript));
  expect(await box.rowOf('pine')).toMatchObject(counts(45, 300, 39));
  expect((await box.run(['usage'])).stdout).toMatch(
    /AGENT +INPUT +CACHED +OUTPUT +COST\ndev3.pine +45 +300 +39 +-\n/,
  );
});

test("the program's total adds what no line has, and its cost goes to no row that has only a part", async () => {
  const box = scene();
  const beganAtMs = Date.now() - 60_000;
  box.append(response('before', 1, { atMs: beganAtMs }), total(beganAtMs, 1, 1, 0.5));
  await box.launch('pine');
  const nowMs = Date.now();
  const laterMs = nowMs + 2 * 86_400_000;
  box.append(response('one', 2, { atMs: nowMs }), response('two', 3, { atMs: laterMs }));
  expect(await box.rowOf('pine')).toMatchObject({ ...counts(30, 200, 5), costUsd: null });

  box.append(total(beganAtMs, 4, 10, 2), total(beganAtMs, 4, 10, 2));
  expect(await box.rowOf('pine')).toMatchObject({ ...counts(45, 300, 9), costUsd: 1.5 });
  const { usage } = await box.json(['usage', '--by', 'day'], { env: { TZ: 'Asia/Tokyo' } });
  const dayOf = (atMs) => new Date(atMs).toLocaleDateString('sv', { timeZone: 'Asia/Tokyo' });
  expect(usage).toMatchObject([
    { day: dayOf(nowMs), ...counts(15, 100, 2), costUsd: null },
    { day: dayOf(laterMs), ...counts(30, 200, 7), costUsd: null },
  ]);
  const since = await box.usage('--since', new Date(laterMs).toISOString());
  expect(since.total).toMatchObject({ ...counts(30, 200, 7), costUsd: null });
});

test('a read in slices says that it is not whole, and a total counts nothing twice', async () => {
  const box = scene();
  await box.launch('pine');
  const readSlice = () => catchUp({ catalog: box.catalog, host: 'dev3' }, 'dev3.pine', 1000);
  const responses = (name) => Array.from({ length: 50 }, (_, nth) => response(name + nth, 1)).join('');
  box.append(responses('main'));
  let slices = 1;
  while (readSlice().length > 0) slices += 1;
  expect(slices).toBeGreaterThanOrEqual(8);
  expect(await box.rowOf('pine')).toMatchObject({ ...counts(750, 5000, 50), unknown: null });

  const ofHelper = box.transcript.replace('.jsonl', '/subagents/agent-a.jsonl');
  fs.mkdirSync(dirname(ofHelper), { recursive: true });
  fs.writeFileSync(ofHelper, responses('helper'));
  box.append(total(Date.now(), 100, 100, 2));
  readSlice();
  expect(await box.rowOf('pine')).toMatchObject({ ...counts(1500, 10_000, 100), costUsd: 2 });
});

test('what cannot be read or measured is unknown, and so is a total over it', async () => {
  const box = scene();
  box.declare('server', task('exec'));
  await box.launch('pine');
  box.append(response('one', 1));
  const atLeast = counts(15, 100, 1);
  expect(await box.usage()).toMatchObject({
    status: 'ok',
    exit: 0,
    usage: [atLeast, { agent: 'dev3.server', ...UNKNOWN }],
    total: { ...UNKNOWN, atLeast },
    unknown: [{ agent: 'dev3.server', cause: 'no-adapter' }],
  });
  expect((await box.usage('--by', 'model')).usage).toMatchObject([atLeast, { model: null, ...UNKNOWN }]);

  const incomplete = (text) => ({
    status: 'incomplete',
    exit: 1,
    usage: [{ ...UNKNOWN, atLeast, unknown: expect.stringContaining(text) }],
  });
  fs.renameSync(box.transcript, box.path('aside'));
  expect(await box.usage('pine')).toMatchObject(incomplete('is gone'));
  fs.mkdirSync(box.transcript);
  expect(await box.usage('pine')).toMatchObject(incomplete('is not a file'));
  fs.rmdirSync(box.transcript);
  fs.renameSync(box.path('aside'), box.transcript);
  expect(await box.usage('pine')).toMatchObject({ status: 'ok', usage: [atLeast] });

  box.append(lineOf({ type: 'assistant', message: { id: 'two', usage: { tokens: 'of a later release' } } }));
  expect(await box.usage('pine')).toMatchObject(incomplete('cannot be understood'));
  expect((await box.run(['usage', 'pine'])).stdout).toMatch(/dev3.pine +>=15 +>=100 +>=1 /);
  fs.appendFileSync(box.ledger('pine'), 'damage\n');
  expect((await box.run(['usage', 'pine'])).stderr).toMatch(/is damaged/);
  expect(await box.usage('nobody')).toMatchObject({ code: 'not-found' });
});

test('a spec that switches the transcript off is known beforehand not to be measured', async () => {
  const box = scene();
  box.declare('off', 'argv "claude"', 'env { CLAUDE_CODE_SKIP_PROMPT_HISTORY "1"; }');
  box.declare('on', 'argv "claude"', 'env { CLAUDE_CODE_SKIP_PROMPT_HISTORY "0"; }');
  box.declare('shell', 'command "CLAUDE_CODE_SKIP_PROMPT_HISTORY=true claude"');
  const unmeasured = { ...UNKNOWN, unknown: expect.stringContaining('CLAUDE_CODE_SKIP_PROMPT_HISTORY') };
  expect((await box.usage()).usage).toMatchObject([unmeasured, counts(0, 0, 0), unmeasured]);
});

test('two agents in one conversation share no response, and a successor inherits none', async () => {
  const box = scene();
  await box.launch('oak');
  box.append(response('first', 1));
  await box.launch('pine');
  box.append(response('second', 2));
  const both = [counts(15, 100, 1), counts(15, 100, 2)];
  expect((await box.usage()).usage).toMatchObject(both);

  const meter = new UsageMeter({ catalog: box.catalog, host: 'dev3' }, 'dev3.pine');
  expect(meter.spentSince(0)).toMatchObject({ responses: [{ tokens: 17 }], unknown: null });
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  expect((await box.usage()).usage).toMatchObject(both);
  await box.launch('pine');
  box.append(response('third', 3));
  expect(meter.spentSince(0)).toMatchObject({ responses: [{ tokens: 18 }], unknown: null });
  expect(await box.rowOf('pine')).toMatchObject(counts(30, 200, 5));
});

test('a transcript that was archived and compressed after its keeper was killed is read on', async () => {
  const box = scene('codex');
  const record = (id) => {
    const usage = { input_tokens: 115, cached_input_tokens: 100, output_tokens: 1 };
    return lineOf({ type: 'token_usage_record', payload: { response_id: id, usage } });
  };
  await box.launch('pine');
  box.append(lineOf({ type: 'turn_context', payload: { model: 'large' } }), record('one'));
  expect(await box.rowOf('pine')).toMatchObject(counts(15, 100, 1));
  for (const pid of box.keepers()) signal(pid, 'SIGKILL');
  await box.untilNoKeeper();
  box.append(record('two'));
  const packed = zstdFrameOf(fs.readFileSync(box.transcript));
  box.write(`home/.codex/archived_sessions/${box.transcript.split('/').at(-1)}.zst`, packed);
  fs.rmSync(box.transcript);
  expect(await box.usage('--by', 'model')).toMatchObject({
    status: 'ok',
    usage: [{ model: 'large', ...counts(30, 200, 2) }],
  });
});

test('the conversation that an earlier release noted is counted, but not taken for all', async () => {
  const box = scene();
  box.declare('pine', 'argv "claude"');
  box.append(response('old', 4, { atMs: Date.now() - 3_600_000 }));
  const id = /([^/]*)\.jsonl$/.exec(box.transcript)[1];
  const conversation = {
    version: 1,
    adapter: 'claude',
    id,
    home: box.path('home/.claude'),
    cwd: '/',
    transcript: box.transcript,
    isPrompted: true,
    tag: '12',
  };
  fs.mkdirSync(box.hostPath('conversations/pine/agent'), { recursive: true });
  fs.writeFileSync(box.hostPath('conversations/pine/agent/conversation.json'), JSON.stringify(conversation));
  expect(await box.usage()).toMatchObject({
    status: 'ok',
    usage: [{ ...UNKNOWN, atLeast: counts(15, 100, 4) }],
    unknown: [{ cause: 'earlier-release' }],
  });
  expect((await box.usage('--since', '10m')).usage).toMatchObject([counts(0, 0, 0)]);
});
