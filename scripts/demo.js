// Takes a temporary copy of the example catalog through an agent's whole life, with the real CLI.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { endProcessesIn, isAlive, processesIn, until } from '../test/support/processes.js';
import { DIST, ROOT } from './build/inputs.js';

const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-demo-')));
const catalog = join(folder, 'catalog');
const seat = join(catalog, 'agents/demo/pine');
const cli = join(DIST, 'tenure.cjs');
const env = {
  ...process.env,
  PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
  CATALOG: catalog,
  TENURE_HOST: 'demo',
  TENURE_SCOPES: 'off',
};

const heading = (text) => console.log(`\n# ${text}`);
const run = (args) => spawnSync(process.execPath, [cli, ...args], { cwd: folder, env, encoding: 'utf8' });
const ask = (...args) => JSON.parse(run([...args, '--json']).stdout);
const shorten = (text) =>
  text.replaceAll(`${folder}/`, '').replace(/\b([0-9a-f]{8})[0-9a-f]{56}\b/g, '$1...');

/** Shows a command and its output, and fails the demo unless it exits as told. */
function tenure(expectedExit, ...args) {
  console.log(shorten(`$ tenure ${args.map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' ')}`));
  const { stdout, stderr, status } = run(args);
  console.log(shorten(stdout + stderr).trimEnd() + (status === 0 ? '' : `\n[exit ${status}]`));
  assert.equal(status, expectedExit);
}

async function demonstrate() {
  fs.cpSync(join(ROOT, 'catalog-example'), catalog, { recursive: true });
  const spec = fs.readFileSync(join(seat, 'agent.kdl'), 'utf8');
  fs.renameSync(join(seat, 'agent.kdl'), join(folder, 'pine.kdl'));
  fs.writeFileSync(join(folder, 'pine-retired.kdl'), spec.replace('  host "demo"\n', '$&  retired #true\n'));

  heading('Publish an agent, and let a supervisor start it');
  tenure(0, 'agent', 'publish', '--spec', 'pine.kdl', '--expect-absent');
  const running = ask('agent', 'show', 'pine').sha256;
  console.log('$ tenure up &');
  const supervisor = spawn(process.execPath, [cli, 'up'], { cwd: folder, env, stdio: 'ignore' });
  await until(
    async () => (
      await delay(100),
      ask('agent', 'show', 'pine').tasks.every((task) => task.state === 'running')
    ),
  );
  tenure(0, 'status', 'pine', '--set', 'available');
  tenure(0, 'ls');

  heading('Talk to it');
  run(['peek', 'pine', '--wait', 'you>']);
  tenure(0, 'send', 'pine', 'hello', '--key', 'enter');
  tenure(0, 'peek', 'pine', '--wait', 'I heard');

  heading('Kill the supervisor: the tasks run on');
  console.log(`$ kill -9 ${supervisor.pid}`);
  supervisor.kill('SIGKILL');
  await once(supervisor, 'exit');
  tenure(0, 'tasks');
  const pids = ask('agent', 'show', 'pine').tasks.flatMap((task) => task.pids);

  heading('Publish it as retired. It is still running, so unpublish refuses');
  tenure(0, 'agent', 'publish', '--spec', 'pine-retired.kdl', '--expect-sha256', running);
  const retired = ask('agent', 'show', 'pine').sha256;
  const unpublish = (exit, digest) =>
    tenure(exit, 'agent', 'unpublish', 'demo.pine', '--expect-sha256', digest);
  unpublish(4, retired);

  heading('End its tasks');
  tenure(0, 'agent', 'retire', 'demo.pine', '--wait');

  heading('With a stale hash, unpublish refuses');
  unpublish(3, running);

  heading('With runtime state that cannot be read (a file in place of the records), unpublish refuses');
  const records = join(catalog, '.tenure/hosts/demo/tasks');
  fs.renameSync(records, `${records}.away`);
  fs.writeFileSync(records, '');
  unpublish(1, retired);
  fs.rmSync(records);
  fs.renameSync(`${records}.away`, records);

  heading('With the proof complete, it removes agent.kdl and nothing else');
  unpublish(0, retired);
  console.log(`$ ls catalog/agents/demo/pine\n${fs.readdirSync(seat).join('  ')}`);
  assert.deepEqual(fs.readdirSync(seat), ['chat.cjs', 'status']);
  assert.deepEqual(pids.filter(isAlive), []);
  await until(() => processesIn(folder).length === 0, 'the idle keepers to exit');
  console.log('\nNo process is left.');
}

async function cleanUp() {
  await endProcessesIn(folder);
  fs.rmSync(folder, { recursive: true, force: true });
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(signal, () => cleanUp().then(() => process.exit(1)));
process.stdout.on('error', () => undefined);
await demonstrate().finally(cleanUp);
