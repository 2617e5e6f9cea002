// Real coding agents on the mock model. A part that uses them runs in a process of its own, with nothing but loopback.
import { EventEmitter, once } from 'node:events';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { settingsFor } from '../agents/support/rig.js';
import { startModelServer } from '../agents/support/model-server.js';
import { runOffline } from '../run/offline.js';
import { installAgents } from '../run/real-agents.js';
import { commandOf, endProcessesIn, processesIn } from '../support/processes.js';
import { installed } from './installed.js';
import { TenureFleet } from './supervisors.js';

/** The part that runs this script offline. The script gets the number of rounds. */
export const offlinePart = (url) => (rounds) => {
  // Codex refuses a home under /tmp.
  const env = { ...process.env, REAL_AGENTS: installAgents(), TENURE: installed.command, TMPDIR: '/var/tmp' };
  const { status } = runOffline([process.execPath, fileURLToPath(url), rounds], { env, stdio: 'inherit' });
  if (status !== 0) throw new Error(`${url} exited with ${status}`);
};

export class RealFleet extends TenureFleet {
  model = new EventEmitter();

  static async open(ownReply) {
    installed.command = process.env.TENURE;
    const fleet = new RealFleet(0);
    fleet.server = await startModelServer((prompt) => fleet.model.emit(prompt.trim()), undefined, ownReply);
    const { env, files } = settingsFor(fleet.server, fleet.folder);
    Object.assign(fleet.env, env, { PATH: `${process.env.REAL_AGENTS}:${fleet.env.PATH}`, LANG: 'C.UTF-8' });
    for (const [path, text] of Object.entries(files)) fleet.write(path, text);
    fleet.write('repo/README', '');
    fleet.repo = `${fleet.folder}/repo`;
    return fleet;
  }

  declareAgent(name, program) {
    this.declare(name, `workspace "${this.repo}"`, `argv "${program}"`, 'trust #true');
  }

  /** Milliseconds from `cause` until the model has this prompt. */
  async timeUntilPrompted(prompt, cause) {
    const prompted = once(this.model, prompt, { signal: AbortSignal.timeout(120_000) }).then(() =>
      performance.now(),
    );
    const startMs = performance.now();
    const [atMs] = await Promise.all([prompted, cause()]);
    return atMs - startMs;
  }

  ownProcesses() {
    return processesIn(this.folder).filter((pid) => commandOf(pid).includes(dirname(installed.command)));
  }

  endProcesses() {
    return endProcessesIn(this.folder);
  }

  async destroy() {
    await super.destroy();
    this.server.close();
  }
}
