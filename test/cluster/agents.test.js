import fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startModelServer } from '../agents/support/model-server.js';
import { PROGRAMS, REAL, settingsFor } from '../agents/support/rig.js';
import { commandOf, isAlive, processesIn, until } from '../support/processes.js';
import { NODES } from './nomad.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();

/** Installs both programs on the nodes, logs them in, and makes a repository. Gives the agents' variables. */
async function prepareNodes(box) {
  const server = await startModelServer(() => undefined);
  onTestFinished(server.close);
  const { env, files } = settingsFor(server, nomad.path('reports'));
  for (const node of NODES) {
    for (const [path, text] of Object.entries(files)) box.write(nomad.path(node, 'home', path), text);
    for (const name of PROGRAMS)
      fs.symlinkSync(nomad.path('node_modules/.bin', name), nomad.path(node, 'bin', name));
    fs.symlinkSync(nomad.path('node'), nomad.path(node, 'bin/node'));
  }
  await box.sh(
    `git init -q origin; git -C origin -c user.name=t -c user.email=t@example.com commit -qm one --allow-empty
    chown -R --reference=nomad origin */home
    cp -alT "$PROGRAMS" node_modules || { rm -rf node_modules; cp -aT "$PROGRAMS" node_modules; }`,
    { cwd: nomad.root, env: { PROGRAMS: dirname(REAL) } },
  );
  return Object.entries(env).map(([name, value]) => `${name} "${value}"`);
}

test('the real Claude Code and Codex work on two nodes, resume, and write to each other', async () => {
  const box = operator(nomad);
  const variables = await prepareNodes(box);
  const answer = async (name, text) => (await box.ok(['prompt', name, text, '--wait'])).answer;
  const nodes = [];
  for (const name of PROGRAMS) {
    const spec = `agent "${name}" {
      host "pool"; argv "${name}"; conversation "resume"; mcp #true; ding
      workspace git="${nomad.path('origin')}"
      limits { memory "3GiB" } // so that each gets a node of its own
      env { ${variables.join('; ')} }
    }`;
    nodes.push((await box.ok(box.publishArgs(spec))).node);
    const early = await box.json(['prompt', name, 'too early']);
    expect(early).toMatchObject({
      exit: 5,
      message: expect.stringMatching(/trust.* tenure --cluster answer pool/i),
    });
    const allow = ['answer', name, 'allow', '--dialog', early.activity.dialog.id];
    expect(await box.json(allow, { env: { ST_AGENT: 'pool.other' } })).toMatchObject({ code: 'denied' });
    expect(await box.ok(allow)).toMatchObject({ status: 'answered' });
    expect(await box.json(allow)).toMatchObject({ status: 'dialog-changed', exit: 3 });
    await box.ok(['wait', name, '--until', 'idle']);

    expect(await answer(name, `MARK-${name}`)).toBe(`echo MARK-${name}`);
    await box.ok(['restart', name]);
    expect(await answer(name, 'RECALL')).toBe(`recalled [MARK-${name}]`);
    const follower = box.start(['transcript', name, '--follow']);
    await box.ok(['prompt', name, `HOLD ${nomad.path('never')}`]);
    await until(() => follower.stdout.includes('HOLD'));
    expect(await follower.stop()).toMatchObject({ code: 0 });
    expect(await box.ok(['interrupt', name])).toMatchObject({ status: 'interrupted', node: nodes.at(-1) });
    expect((await box.ok(['transcript', name, '--last'])).answer).toBe(`recalled [MARK-${name}]`);
  }
  expect(nodes.sort()).toEqual(NODES);

  const work = JSON.stringify({ to: 'codex', subject: 'parser', body: 'the parser' });
  const { filename } = JSON.parse(await answer('claude', `CALL message_send ${work}`));
  await box.ok(['peek', 'claude', '--wait', 'pool.codex answered: finished the parser', '--timeout', '60s']);
  expect((await box.ok(['message', 'thread', filename])).messages).toMatchObject([
    { from: 'pool.claude', to: 'pool.codex', box: 'archive' },
    { from: 'pool.codex', to: 'pool.claude', box: 'archive' },
  ]);

  for (const name of PROGRAMS) {
    const to = otherNode((await box.agent(name)).node);
    // A second agent of this size has no room there, so the limits go first.
    const { source, sha256 } = await box.ok(['agent', 'show', name]);
    await box.ok(box.publishArgs(source.replace('3GiB', '512MiB'), sha256));
    expect(await box.json(['agent', 'move', name, '--to', to])).toMatchObject({
      code: 'in-use',
      leftBehind: [expect.stringMatching(/\.jsonl$/)],
    });
  }

  const shown = await Promise.all(PROGRAMS.map((name) => box.ok(['agent', 'show', name])));
  const pids = shown.flatMap(({ tasks }) => tasks[0].pids);
  expect(pids.map(commandOf).filter((command) => command.endsWith('tenure.cjs mcp'))).toHaveLength(2);
  await box.remove(...PROGRAMS);
  expect(pids.filter(isAlive)).toEqual([]);
  await until(
    () => processesIn(nomad.root).length === Object.keys(nomad.agents).length,
    'only Nomad to be left',
  );
  expect([await nomad.api('/v1/jobs'), await nomad.api('/v1/vars?prefix=tenure/mail')]).toEqual([[], []]);
});
