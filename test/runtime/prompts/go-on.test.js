import fs from 'node:fs';
import { expect, test } from 'vitest';
import { faultOf as claudeFault } from '../../../src/adapters/claude/faults.js';
import { faultOf as codexFault, resetOf } from '../../../src/adapters/codex/faults.js';
import { decide } from '../../../src/runtime/prompts/go-on.js';
import { claimSlot, SLOT_MS } from '../../../src/runtime/prompts/slots.js';
import { sandbox } from '../../support/sandbox.js';

const MINUTE = 60_000;
const policy = { on: ['interrupted', 'error', 'limit'], attempts: 9, delayMs: 10_000 };
const usual = { policy, attemptsMade: 0, isCalledOff: false, isOverBudget: false, nowMs: 0 };
const after = (ending, more) => decide({ ...usual, ending, ...more });

test('the wait grows fourfold up to 15 minutes, and the attempts come to an end', () => {
  const waits = [0, 1, 2, 3, 4, 8].map(
    (attemptsMade) => after({ mayGoOn: 'error' }, { attemptsMade }).notBeforeMs,
  );
  expect(waits).toEqual([10_000, 40_000, 160_000, 640_000, 15 * MINUTE, 15 * MINUTE]);
  expect(after({ mayGoOn: 'interrupted' }, { attemptsMade: 9 })).toBe('used-up');
});

test('a limit is waited out, whether its reset is past, far off or unknown', () => {
  const waitFor = (resetsAt) => after({ mayGoOn: 'limit', limit: { resetsAt } }).notBeforeMs;
  expect(waitFor('1969-12-31T00:00:00Z')).toBe(10_000);
  expect(waitFor('1970-01-07T00:00:00Z')).toBe(6 * 24 * 60 * MINUTE);
  expect(waitFor(null)).toBe(15 * MINUTE);
});

test.each([
  { policy: undefined },
  { policy: { ...policy, on: ['limit'] } },
  { isCalledOff: true },
  { isOverBudget: true },
  { ending: {} },
])('nothing goes on with %j', (circumstance) => {
  expect(after({ mayGoOn: 'error' }, circumstance)).toBeUndefined();
});

test('only errors that time may mend count as passing', () => {
  const status = (code) => ({ http_connection_failed: { http_status_code: code } });
  const passing = [
    claudeFault({ error: 'server_error', apiErrorStatus: 529 }, ''),
    claudeFault({ error: 'unknown' }, 'API Error: Connection error.'),
    codexFault('internal_server_error', ''),
    codexFault(status(529), ''),
    codexFault(status(null), ''),
    codexFault('other', 'stream disconnected before completion: Transport error'),
  ];
  const lasting = [
    claudeFault({ error: 'authentication_failed', apiErrorStatus: 401 }, ''),
    claudeFault({ error: 'billing_error' }, ''),
    claudeFault({ error: 'unknown', apiErrorStatus: 400 }, 'API Error: 400 bad stream option'),
    codexFault(status(401), ''),
    codexFault('context_window_exceeded', ''),
    codexFault('usage_limit_exceeded', 'Quota exceeded. Check your plan and billing details.'),
    codexFault('other', '{"error":{"message":"stream disconnected before completion"}}'),
  ];
  expect(passing).toEqual(passing.map(() => ({ kind: 'error' })));
  expect(lasting).toEqual(lasting.map(() => undefined));
});

test("Codex's limit lasts until each window that is full has room", () => {
  const windows = (first, second) => ({
    primary: { used_percent: first, resets_at: 10 },
    secondary: { used_percent: second, resets_at: 500 },
  });
  expect([windows(100, 40), windows(100, 100), windows(20, 40)].map(resetOf)).toEqual([
    10_000,
    500_000,
    null,
  ]);
});

test('those who share a limit get slots apart, and old slots are forgotten', () => {
  const box = sandbox();
  const site = { catalog: box.catalog, host: 'dev3' };
  const slots = ['one', 'one', 'other', 'one'].map((limit) => claimSlot(site, limit, 1));
  expect(slots).toEqual([1, 2, 1, 3].map((count) => count * SLOT_MS));
  claimSlot(site, 'one', 60 * MINUTE);
  claimSlot(site, 'other', 60 * MINUTE);
  for (const limit of fs.readdirSync(box.hostPath('slots')))
    expect(fs.readdirSync(box.hostPath('slots', limit))).toHaveLength(1);
});
