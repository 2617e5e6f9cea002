import fs from 'node:fs';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { isAlive, processesIn, commandOf, unlessGone, until } from '../support/processes.js';
import { REPOSITORY, sandbox, sha256 } from '../support/sandbox.js';
import { Nomad, NODES } from './nomad.js';

export const otherNode = (name) => NODES.find((one) => one !== name);

/** Every request that changes something, and every call to a node. */
export const WRITES = '^(PUT|POST|DELETE) |/exec';

/** One cluster for a file's tests. After each test, its referee must have seen no twin. */
export function useCluster(options) {
  const nomad = new Nomad();
  beforeAll(async () => {
    await nomad.start(options);
    fs.mkdirSync(nomad.path('reports'));
    fs.chmodSync(nomad.path('reports'), 0o777);
    fs.copyFileSync(`${REPOSITORY}test/operations/mail/listener.cjs`, nomad.path('listener.cjs'));
  });
  afterEach(() =>
    expect(fs.readdirSync(nomad.path('reports')).filter((name) => name.endsWith('.twin'))).toEqual([]),
  );
  afterAll(() => nomad.stop());
  return nomad;
}

/** A machine outside the cluster, with the operator's token. Its referee goes by what tasks report, and by no record. */
export function operator(nomad) {
  const box = sandbox({ env: { ...nomad.settings, TENURE_CLUSTER: '1' } });
  const reportOf = (name) => nomad.path('reports', name);
  const lines = (path) => (unlessGone(() => fs.readFileSync(path, 'utf8')) ?? '').split('\n').slice(0, -1);

  return Object.assign(box, {
    /** Its task says where it runs, and holds a lock that shows a twin on either node. */
    spec(name, ...nodes) {
      const report = `exec 9>> ${reportOf(name)}.lock; flock -n 9 || touch ${reportOf(name)}.twin; echo $NODE_NAME $$ $TENURE_SEAT >> ${reportOf(name)}`;
      const program = nodes.find((node) => node.runs)?.runs ?? 'exec sleep 600';
      const own = nodes.filter((node) => !node.runs);
      const limits = own.some((node) => node.startsWith('limits')) ? [] : ['limits { memory "128MiB" }'];
      const all = ['host "pool"', `command ${JSON.stringify(`${report}; ${program}`)}`, ...limits, ...own];
      return `agent "${name}" {\n${all.map((node) => `  ${node}\n`).join('')}}\n`;
    },
    listens: { runs: `exec ${nomad.path('node')} ${nomad.path('listener.cjs')}` },

    launches: (name) =>
      lines(reportOf(name)).map((line) => {
        const [node, pid, seat] = line.split(' ');
        return { node, pid: Number(pid), seat };
      }),
    launch: (name, nth = 1) => until(() => box.launches(name)[nth - 1], `launch ${nth} of ${name}`),
    alive: (name) => box.launches(name).filter(({ pid }) => isAlive(pid)),
    heard: ({ seat }) => lines(`${seat}/heard`),

    publishArgs(text, over) {
      const file = box.write(`${sha256(text)}.kdl`, text);
      return [
        'agent',
        'publish',
        '--spec',
        file,
        ...(over ? ['--expect-sha256', over] : ['--expect-absent']),
      ];
    },
    /** Publishes an agent, and gives its launch once it runs. */
    async running(name, ...nodes) {
      const before = box.launches(name).length;
      const { afterSha256 } = await box.ok(box.publishArgs(box.spec(name, ...nodes)));
      return { ...(await box.launch(name, before + 1)), sha256: afterSha256 };
    },
    async remove(...names) {
      for (const name of names) {
        expect(await box.ok(['agent', 'retire', name, '--unpublish'])).toMatchObject({ status: 'removed' });
        expect(box.alive(name)).toEqual([]);
      }
    },
    async moveTo(name, node) {
      const before = box.launches(name);
      if (before.at(-1).node === node) return before.at(-1);
      await box.ok(['agent', 'move', name, '--to', node, '--leave-behind']);
      return box.launch(name, before.length + 1);
    },

    agent: async (name) => (await box.ok(['ls'])).agents.find(({ identity }) => identity === `pool.${name}`),
    untilAgent: (name, check) =>
      until(async () => {
        const row = (await box.json(['ls'])).agents?.find(({ identity }) => identity === `pool.${name}`);
        return row && (typeof check === 'string' ? row.actualState === check : check(row)) && row;
      }, `${name}: ${check}`),
    jobs: async (name) => (await nomad.api(`/v1/jobs?prefix=tenure.pool~${name}.`)).map(({ ID }) => ID),
    /** Of the letters that the servers hold. */
    letters: async () => (await nomad.api('/v1/vars?prefix=tenure/mail')).map(({ Path }) => Path),
    calls: () => processesIn(nomad.root).filter((pid) => commandOf(pid).endsWith('cluster-node call')),
    supervisorsOf: (job) =>
      processesIn(nomad.root).filter(
        (pid) =>
          commandOf(pid).endsWith('cluster-node supervise') &&
          unlessGone(() => fs.readFileSync(`/proc/${pid}/environ`, 'utf8'))?.includes(
            `NOMAD_JOB_ID=${job}\0`,
          ),
      ),
  });
}
