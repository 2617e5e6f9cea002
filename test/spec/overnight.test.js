import { expect, test } from 'vitest';
import { agentOf, issuesOf, withBody } from './support.js';

test.each([
  ['budget { tokens 2000000; per "1d"; }', { budget: { tokens: 2_000_000, perMs: 86_400_000 } }],
  ['budget { tokens 5_000; }', { budget: { tokens: 5000, perMs: null } }],
  [
    'auto-continue',
    { autoContinue: { on: ['interrupted', 'error', 'limit'], attempts: 3, delayMs: 10_000 } },
  ],
  [
    'auto-continue { on "limit"; attempts 1; delay 2; }',
    { autoContinue: { on: ['limit'], attempts: 1, delayMs: 2000 } },
  ],
  ['stuck-after "15m"; sleep-after 90', { stuckAfterMs: 900_000, sleepAfterMs: 90_000 }],
])('%s is read', (body, expected) => {
  expect(agentOf(withBody(body))).toMatchObject(expected);
});

test('sleep-after "never" is the same as no node', () => {
  expect(agentOf(withBody('sleep-after "never"'))).not.toHaveProperty('sleepAfterMs');
});

test.each([
  ['budget { per "1d"; }', 'needs tokens'],
  ['budget { tokens 0; }', 'cannot be zero'],
  ['budget { tokens "2M"; }', 'a whole number'],
  ['budget { tokens 5; dollars 5; }', 'write tokens or per'],
  ['budget 5000', 'takes no value'],
  ['auto-continue #false', 'takes no value'],
  ['auto-continue { on "crash"; }', '"interrupted" or "error" or "limit"'],
  ['sleep-after "soon"', 'a duration'],
  ['stuck-after 0', 'cannot be zero'],
  ['sleep_after "1m"', 'write sleep-after'],
])('%s is an error', (body, message) => {
  expect(issuesOf(withBody(body))).toMatchObject([
    { severity: 'error', message: expect.stringContaining(message) },
  ]);
});
