import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openTop } from '../frontends/top/support.js';
import { isAlive, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { operator, useCluster } from './support.js';

const nomad = useCluster({ servers: 3 });

// The leader may notice the change only at its next look at the members, which comes once a minute.
const REPLACED_WITHIN_MS = 240_000;

const peers = async () =>
  (await nomad.api('/v1/operator/raft/configuration').catch(() => ({}))).Servers ?? [];
const nameOf = ({ Node }) => Node.replace('.global', '');
/** Until a server that was built anew has replaced its former self, it may lose sight of the leader. */
const untilThreeVote = (formerId) =>
  until(
    async () => {
      const voters = (await peers()).filter(({ Voter, ID }) => Voter && ID !== formerId);
      return voters.length === 3 && voters.some(({ Leader }) => Leader) && voters;
    },
    'three voters',
    REPLACED_WITHIN_MS,
  );

/** Gives the leader, and turns all later commands to another server. */
async function turnFromLeader() {
  const found = await untilThreeVote();
  nomad.settings.NOMAD_ADDR = `https://127.0.0.1:${nomad.serverPorts[nameOf(found.find(({ Leader }) => !Leader))]}`;
  return found.find(({ Leader }) => Leader);
}

test('commands ride out the loss of the leader, and a server that is built anew joins in', async () => {
  const former = await turnFromLeader();
  const leader = nameOf(former);
  const box = operator(nomad);
  const [pine, oak] = [await box.running('pine'), await box.running('oak')];
  const top = await openTop(box, { cols: 140, rows: 30 });
  await top.shows('pool.oak');

  await nomad.kill(leader);
  const during = [box.publishArgs(box.spec('elm')), ['agent', 'suspend', 'oak'], ['peek', 'pine']];
  const results = await Promise.all(during.map((words) => box.start(['--json', ...words]).done));
  expect(results.map(resultOf)).toMatchObject([{ exit: 0 }, { exit: 0 }, { exit: 0 }]);
  await until(() => !isAlive(oak.pid), 'the suspension');
  await top.shows('pool.elm');

  fs.rmSync(nomad.path(leader, 'data'), { recursive: true });
  nomad.launch(leader);
  await untilThreeVote(former.ID);
  const env = { NOMAD_ADDR: `https://127.0.0.1:${nomad.serverPorts[leader]}` };
  await until(async () => (await box.json(['ls'], { env })).agents?.length === 3, 'the new server to answer');
  await box.ok(['agent', 'resume', 'oak'], { env });
  await box.launch('oak', 2);
  expect([box.alive('pine'), box.launches('elm').length]).toEqual([
    [expect.objectContaining({ pid: pine.pid })],
    1,
  ]);
  await box.remove('pine', 'oak', 'elm');
  await top.hides('pool.pine');
}, 420_000);
