import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { buildRelease } from '../upgrade/releases.js';
import { NODES } from './nomad.js';
import { operator, useCluster } from './support.js';

const nomad = useCluster();
const RELEASE = buildRelease('4ce1cd2');

test('what the first release with a cluster has stored opens whole, and its agents are adopted', async () => {
  const box = operator(nomad);
  const env = { ...nomad.settings, TENURE_CLUSTER: '1', HOME: box.path('home'), PATH: process.env.PATH };
  const old = async (...words) => {
    const run = promisify(execFile)(process.execPath, [`${RELEASE}/tenure.cjs`, '--json', ...words], { env });
    return JSON.parse((await run.catch((failed) => failed)).stdout);
  };
  const link = (copy) => NODES.forEach((name) => nomad.link(name, copy));
  nomad.installCopy('release', dirname(RELEASE));
  link('release');

  const source = box.spec('pine');
  box.write('fleet/pine/agent.kdl', source);
  box.write('fleet/pine/notes/a.md', 'first');
  const apply = ['apply', box.path('fleet'), '--set', 'work'];
  expect((await old(...apply)).status).toBe('ok');
  const pine = await box.launch('pine');
  await old('message', 'send', 'pine', '--as', 'ann', '-m', 'delivered');

  // Two letters stay on the servers: one to an agent that lives on, and one to a name that is removed.
  await old(...box.publishArgs(box.spec('gone')));
  const paused = [];
  for (const name of ['pine', 'gone']) paused.push(...box.supervisorsOf((await box.jobs(name))[0]));
  paused.forEach((pid) => signal(pid, 'SIGSTOP'));
  const send = 'tenure message send pine -m waiting; tenure message send gone -m late';
  const sendAgain = 'until [ -e go ]; do sleep 0.1; done; tenure message send pine -m sealed; exec sleep 600';
  await old(...box.publishArgs(box.spec('writer', { runs: `${send}; ${sendAgain}` })));
  await until(async () => (await box.letters()).length === 2);
  const gone = await old('agent', 'retire', 'gone', '--unpublish');
  signal(paused[1], 'SIGKILL');

  // Only a claim says where this one is: it has found room after its publish had failed.
  const large = 'limits { memory "3GiB" }';
  for (const name of ['one', 'two', 'claimed']) await old(...box.publishArgs(box.spec(name, large)));
  await old('agent', 'retire', 'one', '--unpublish');
  const claimed = await box.launch('claimed');

  link('tenure');
  const names = ['claimed', 'pine', 'two', 'writer'];
  const pids = names.map((name) => box.alive(name)[0].pid);
  expect(await box.ok(['agent', 'show', 'pine'])).toMatchObject({ source, tasks: [{ pids: [pine.pid] }] });
  expect(await box.untilAgent('claimed', 'running')).toMatchObject({ node: claimed.node });
  expect((await box.ok([...apply, '--dry-run'])).agents).toMatchObject([{ status: 'unchanged', files: [] }]);
  const unpublish = ['agent', 'unpublish', 'pool.gone', '--expect-sha256', gone.actualSha256];
  expect(await box.ok(unpublish)).toMatchObject({ status: 'unchanged', node: gone.node });

  // The step that the changelog gives.
  const unsettled = (await box.json(['doctor'])).findings.filter(({ code }) => code === 'unsettled');
  expect(unsettled.map(({ agent }) => agent).sort()).toEqual(names.map((name) => `pool.${name}`));
  for (const { fix } of unsettled) await box.sh(fix);
  signal(paused[0], 'SIGKILL');
  await expect
    .poll(async () => (await box.json(['doctor'])).findings, { timeout: 60_000 })
    .toMatchObject([{ code: 'undelivered-mail', agent: 'pool.gone' }]);
  expect([pids.filter(isAlive), names.map((name) => box.launches(name).length)]).toEqual([
    pids,
    [1, 1, 1, 1],
  ]);
  expect(await old('agent', 'show', 'pine')).toMatchObject({ code: 'unsupported-version' });

  fs.writeFileSync(`${(await box.launch('writer')).seat}/go`, '');
  const bodies = async (...words) =>
    (await box.ok(['message', 'ls', ...words, '--include-body'])).messages.map(({ body }) => body);
  await expect
    .poll(() => bodies('pine'), { timeout: 60_000 })
    .toEqual(['delivered\n', 'waiting\n', 'sealed\n']);
  await box.running('gone');
  expect([await bodies('gone'), await bodies('pool.gone', '--orphan')]).toEqual([[], ['late\n']]);
  expect(fs.readFileSync(`${pine.seat}/notes/a.md`, 'utf8')).toBe('first');
  expect(fs.statSync(nomad.path(pine.node, 'home/.local/state/tenure/cluster')).mode & 0o077).toBe(0);

  expect((await box.ok(apply)).agents).toMatchObject([{ status: 'unchanged' }]);
  fs.rmSync(box.path('fleet/pine'), { recursive: true });
  expect((await box.ok([...apply, '--prune', '--allow-empty'])).agents).toMatchObject([
    { status: 'removed' },
  ]);
  await box.remove('claimed', 'two', 'writer', 'gone');
  expect(pids.filter(isAlive)).toEqual([]);
}, 400_000);
