import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { commandOf, endProcessesIn, processesIn, unlessGone } from '../support/processes.js';

const WAIT_LIMIT_MS = 300_000;
export const liveFleets = new Set();

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export function findOnPath(name) {
  return spawnSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).stdout.trim() || undefined;
}

/** One supervisor with its tasks, in a scratch folder and a clean environment. All are measured through this. */
export class Fleet {
  constructor(size) {
    this.folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-bench-')));
    this.names = Array.from({ length: size }, (_, index) => `a${index}`);
    this.pidFile = this.write('pids', '');
    this.script = `echo $$ >> ${this.pidFile}; exec sleep 100000`;
    this.env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: this.folder };
    liveFleets.add(this);
  }

  write(name, text) {
    const path = join(this.folder, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
    return path;
  }

  spawn([file, ...args]) {
    return spawn(file, args, { cwd: this.folder, env: this.env, stdio: ['ignore', 'ignore', 'inherit'] });
  }

  /** Milliseconds from the start of a command to its successful end. */
  async time(argv) {
    const startMs = performance.now();
    const [code] = await once(this.spawn(argv), 'exit');
    if (code !== 0) throw new Error(`${argv.join(' ')} exited with ${code}`);
    return performance.now() - startMs;
  }

  pids() {
    return fs.readFileSync(this.pidFile, 'utf8').split('\n').slice(0, -1).map(Number);
  }

  /** Milliseconds from `cause` until `count` tasks in all have reported. */
  timeUntilReported(count, cause) {
    return new Promise((resolve, reject) => {
      const limit = setTimeout(
        () => reject(new Error(`only ${this.pids().length} of ${count} tasks ran`)),
        WAIT_LIMIT_MS,
      );
      const watcher = fs.watch(this.pidFile, () => {
        const nowMs = performance.now();
        if (fs.readFileSync(this.pidFile, 'latin1').split('\n').length <= count) return;
        watcher.close();
        clearTimeout(limit);
        resolve(nowMs - startMs);
      });
      const startMs = performance.now();
      cause();
    });
  }

  timeStart() {
    return this.timeUntilReported(this.names.length, () => (this.starter = this.spawn(this.startCommand)));
  }

  timeRestart(index) {
    const pids = this.pids();
    return this.timeUntilReported(pids.length + 1, () => process.kill(pids[index], 'SIGKILL'));
  }

  /** Everything but the tasks. */
  overhead() {
    return processesIn(this.folder).filter((pid) => !/^(sleep|(\S*\/)?sh) /.test(commandOf(pid)));
  }

  #sum(pids, read) {
    return pids.reduce((sum, pid) => sum + (unlessGone(() => read(`/proc/${pid}`)) ?? 0), 0);
  }

  memoryMiB(pids = this.overhead(), field = 'Pss') {
    return this.#sum(
      pids,
      (path) =>
        new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(fs.readFileSync(`${path}/smaps_rollup`, 'utf8'))?.[1] /
        1024,
    );
  }

  descriptors(pids = this.overhead()) {
    return this.#sum(pids, (path) => fs.readdirSync(`${path}/fd`).length);
  }

  /** From the scheduler's own count, which is finer than clock ticks. */
  cpuMs(pids = this.overhead()) {
    const ofThread = (path) =>
      parseInt(unlessGone(() => fs.readFileSync(`${path}/schedstat`, 'utf8')) ?? 0) / 1e6;
    return this.#sum(pids, (path) =>
      fs.readdirSync(`${path}/task`).reduce((sum, tid) => sum + ofThread(`${path}/task/${tid}`), 0),
    );
  }

  async destroy() {
    await endProcessesIn(this.folder);
    fs.rmSync(this.folder, { recursive: true, force: true });
    liveFleets.delete(this);
  }
}
