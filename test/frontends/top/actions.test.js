import { expect, onTestFinished, test } from 'vitest';
import { Actions } from '../../../src/frontends/top/actions.js';
import { Controls } from '../../../src/frontends/top/controls.js';
import { loadOperation } from '../../../src/operations/table/entry.js';

const keysOn = async (isCluster) =>
  [...new Controls(null, await Actions.open({ isCluster }), null).keysFor(undefined).keys()].join(' ');

test('on a cluster, top offers only the operations that the table lets run there', async () => {
  expect(await keysOn(true)).toBe('Enter p a d i D r s x');
  const restart = await loadOperation('restart');
  const { onCluster } = restart;
  onTestFinished(() => void Object.assign(restart, { onCluster }));
  restart.onCluster = 'local-only';
  expect([await keysOn(true), await keysOn(false)]).toEqual([
    'Enter p a d i D s x',
    'Enter p a d i n D m r s x',
  ]);
});
