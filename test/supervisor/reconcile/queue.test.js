import { expect, test } from 'vitest';
import { AgentQueue } from '../../../src/supervisor/reconcile/queue.js';
import { until } from '../../support/processes.js';

test('work that throws is reported, and its agent can be worked on again', async () => {
  const [failures, batches] = [[], []];
  const queue = new AgentQueue(
    async (batch) => void batches.push(batch),
    () => undefined,
    (error) => failures.push(error.message),
  );
  queue.work('pine', Promise.reject(new Error('a bug')));
  queue.add('pine');
  await until(() => batches.length > 0);
  await queue.close();
  expect([failures, batches]).toEqual([['a bug'], [['pine']]]);
});
