import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DIST } from '../../../scripts/build/inputs.js';
import { flagsOf, settingsFor } from '../../agents/support/rig.js';
import {
  commandOf,
  endProcessesIn,
  processesIn,
  processesOfHome,
  unlessGone,
} from '../../support/processes.js';

const HOST = 'walk';
const CLI = join(DIST, 'tenure.cjs');

/** A scratch folder with a home, a checkout, a catalog and its supervisor. */
export class World {
  agents = [];
  /** The kinds of action that have been tried, with their program. */
  tried = new Set();
  #specs = new Map();
  #supervisor;
  #outage;

  constructor(server, programs) {
    const addresses = Object.values(networkInterfaces()).flat();
    if (addresses.some(({ internal }) => !internal)) throw new Error('the walk runs only offline');
    this.folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-turns-')));
    const { env, files } = settingsFor(server, this.path('home'), programs);
    for (const [path, text] of Object.entries(files)) this.write(`home/${path}`, text);
    // The library reads these too.
    Object.assign(process.env, env, {
      PATH: [process.env.REAL_AGENTS, dirname(process.execPath), process.env.PATH].join(':'),
      HOME: this.path('home'),
      LANG: 'C.UTF-8',
      CATALOG: this.path('catalog'),
      TENURE_HOST: HOST,
      TENURE_SCOPES: 'off',
    });
    // The model's one tool: it leaves a line for each run, and then takes its time.
    this.tool = this.path('repo/note');
    const whileHeld = `while [ -e ${this.path('held')}/"$1" ]; do sleep 0.2; done`;
    this.write(
      'repo/note',
      `#!/bin/sh\necho "$1" >> ${this.path('repo/runs')}\nsleep "$2"\n${whileHeld}\n`,
      0o755,
    );
    this.write('repo/runs', '');
    for (const folder of ['catalog', 'journals']) fs.mkdirSync(this.path(folder));
    execFileSync('git', ['init', '-q'], { cwd: this.path('repo') });
  }

  path(...parts) {
    return join(this.folder, ...parts);
  }

  write(path, text, mode) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), text, { mode });
  }

  async start(agents) {
    this.agents = agents;
    for (const [index, { name, program, continues, ways }] of agents.entries()) {
      const words = [CLI, 'init', '--name', name, '--trust', '--', program, ...flagsOf(program)];
      execFileSync(process.execPath, words, { cwd: this.path('repo'), stdio: 'pipe' });
      const nodes = [
        'stop-grace "300ms"',
        'restart { attempts 100; interval "1s"; delay "20ms" }',
        ...(ways.nodes?.(index) ?? []),
        ...(continues ? ['auto-continue { delay "100ms" }'] : []),
      ];
      const made = fs.readFileSync(this.#specPath(name), 'utf8').replace(/^\s*(ding|sleep-after .*)$/gm, '');
      this.#specs.set(name, made.replace(/}\s*$/, `${[...nodes, 'ding'].join('\n')}\n`));
      this.#writeSpec(name, []);
    }
    await this.#supervise();
  }

  #specPath(name) {
    return this.path('catalog/agents', HOST, name, 'agent.kdl');
  }

  #writeSpec(name, nodes) {
    this.write(`${name}.kdl`, `${this.#specs.get(name)}${nodes.join('\n')}\n}\n`);
    fs.renameSync(this.path(`${name}.kdl`), this.#specPath(name));
  }

  /** The supervisor may be down, and does not say when it has seen an edit. */
  async declare(name, nodes) {
    this.#writeSpec(name, nodes);
    const words = [CLI, 'up', '--once', '--agent', name];
    // It fails if a kill meets a launch of its own.
    await once(spawn(process.execPath, words, { cwd: this.folder, stdio: 'ignore' }), 'exit');
  }

  async #supervise() {
    const log = fs.openSync(this.path('supervisor.log'), 'a');
    const child = spawn(process.execPath, [CLI, 'up'], { cwd: this.folder, stdio: ['ignore', log, log] });
    fs.closeSync(log);
    this.#supervisor = { child, exited: once(child, 'exit') };
    await once(child, 'spawn');
  }

  /** Resolves once another has been started. Calls that overlap share one outage. */
  killSupervisor(downMs) {
    this.#outage ??= (async () => {
      this.#supervisor.child.kill('SIGKILL');
      await this.#supervisor.exited;
      await delay(downMs);
      await this.#supervise();
      this.#outage = undefined;
    })();
    return this.#outage;
  }

  /** The number of the prompt, for each run of the tool. */
  runs() {
    return fs.readFileSync(this.path('repo/runs'), 'utf8').split('\n').slice(0, -1).map(Number);
  }

  /** The tool of this prompt goes on until the function that this gives is called. */
  holdTool(number) {
    this.write(`held/${number}`, '');
    return () => fs.rmSync(this.path('held', `${number}`));
  }

  runsTool(number) {
    return processesIn(this.path('repo')).some((pid) =>
      commandOf(pid).startsWith(`sh ${this.tool} ${number} `),
    );
  }

  /** The commands of the processes that have this agent's name in their environment. */
  commandsOf(name) {
    const isOwn = (pid) =>
      unlessGone(() => fs.readFileSync(`/proc/${pid}/environ`, 'utf8'))
        ?.split('\0')
        .includes(`ST_AGENT=${HOST}.${name}`);
    return processesOfHome(this.folder).filter(isOwn).map(commandOf).filter(Boolean);
  }

  /** Those of all that runs here, but for the supervisor and the keepers. */
  otherCommands() {
    return processesOfHome(this.folder)
      .map(commandOf)
      .filter((command) => !/^$|-keeper\.cjs|tenure\.cjs up$/.test(command));
  }

  keepersLog() {
    const path = this.path('catalog/.tenure/hosts', HOST, 'keepers.log');
    return unlessGone(() => fs.readFileSync(path, 'utf8')) ?? '';
  }

  async stop() {
    await this.#outage;
    this.#supervisor.child.kill('SIGKILL');
    await endProcessesIn(this.folder);
  }
}
