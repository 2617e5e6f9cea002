import { expect, test } from 'vitest';
import { onePerOwner, RecentAnswers } from '../../src/base/memory.js';
import { until } from '../support/processes.js';

test('a recent answer serves only the same owner and question, and not for ever', async () => {
  const answersOf = onePerOwner(() => new RecentAnswers(1));
  const [one, other] = [{}, {}];
  let found = 0;
  const ask = (owner, question) => answersOf(owner).get(question, () => (found += 1));
  expect([ask(one, 'a'), ask(one, 'a'), ask(one, 'b'), ask(other, 'a')]).toEqual([1, 1, 2, 3]);
  await until(() => ask(one, 'a') === 4);
});
