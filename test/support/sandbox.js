import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { commandOf, endProcessesIn, processesIn, statOf, unlessGone, until } from './processes.js';
import { mayReuseProcess, runReused } from './reuse.js';
import { checkAgainstSchema } from './schemas.js';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(REPOSITORY, 'dist/tenure.cjs');
export const KINDS = ['pty', 'exec'];
const TRAP = fileURLToPath(new URL('trap.cjs', import.meta.url));

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** A spec for the host dev3. */
export const spec = (identity, ...nodes) =>
  `agent ${JSON.stringify(identity)} {\n${['host "dev3"', ...nodes].map((node) => `  ${node}\n`).join('')}}\n`;

/** A task node. By default it adds its pid to the file `<name>.pids` in its working folder, and sleeps. */
export const task = (kind, name = 'main', command = `echo $$ >> ${name}.pids; exec sleep 600`, ...nodes) =>
  `${kind} "${name}" { ${[`command ${JSON.stringify(command)}`, ...nodes].join('; ')} }`;

/** Every entry below a folder, with its mode and content. */
export function snapshot(folder, skip = () => false) {
  const entries = {};
  const add = (relative) => {
    const path = join(folder, relative);
    const stat = fs.lstatSync(path);
    const content = stat.isFile()
      ? sha256(fs.readFileSync(path))
      : stat.isSymbolicLink() && fs.readlinkSync(path);
    entries[relative] = `${stat.mode.toString(8)} ${content}`;
    if (stat.isDirectory())
      for (const name of fs.readdirSync(path)) if (!skip(join(relative, name))) add(join(relative, name));
  };
  add('.');
  return entries;
}

/** A scratch folder with a catalog, and the built CLI aimed at it. All of it is gone after the test, or `atEnd`. */
export function sandbox({ catalogName = 'catalog', env = {}, atEnd = onTestFinished } = {}) {
  const box = new Sandbox(catalogName, env);
  atEnd(() => box.destroy());
  return box;
}

class Sandbox {
  #traps = 0;

  constructor(catalogName, env) {
    this.root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-test-')));
    this.catalog = join(this.root, catalogName);
    fs.mkdirSync(this.catalog, { recursive: true });
    this.write('bin/tenure', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, 0o755);
    this.env = {
      PATH: [this.path('bin'), dirname(process.execPath), process.env.PATH].join(':'),
      HOME: this.path('home'),
      LANG: 'C.UTF-8',
      CATALOG: this.catalog,
      TENURE_HOST: 'dev3',
      // This machine's cgroups are left alone; `npm run test:systemd` has a guest for that.
      TENURE_SCOPES: 'off',
      ...(process.env.NODE_V8_COVERAGE && { NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE }),
      ...env,
    };
    fs.mkdirSync(this.path('home'));
  }

  async destroy() {
    await endProcessesIn(this.root);
    fs.rmSync(this.root, { recursive: true, force: true });
  }

  path(...parts) {
    return parts[0].startsWith('/') ? join(...parts) : join(this.root, ...parts);
  }

  seat(identity, ...parts) {
    return join(this.catalog, 'agents/dev3', identity, ...parts);
  }

  hostPath(...parts) {
    return join(this.catalog, '.tenure/hosts/dev3', ...parts);
  }

  /** Writes a file whole, as an editor that renames does. Gives its path. */
  write(path, content, mode) {
    const target = this.path(path);
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.writeFileSync(`${target}~`, content, { mode });
    fs.renameSync(`${target}~`, target);
    return target;
  }

  /** Copies the built package, without the types and the start-up cache: other tests add files there meanwhile. */
  copyBuild(folder = 'dist') {
    const filter = (path) => !/^dist\/(cache|types)/.test(path.slice(REPOSITORY.length));
    fs.cpSync(join(REPOSITORY, 'dist'), this.path(folder), { recursive: true, filter });
  }

  /** Undefined if there is no such file. */
  read(path) {
    return unlessGone(() => fs.readFileSync(this.path(path), 'utf8'));
  }

  /** Puts a spec in its seat without tenure. Gives its digest. */
  declare(identity, ...nodes) {
    const text = spec(identity, ...nodes);
    this.write(this.seat(identity, 'agent.kdl'), text);
    return sha256(text);
  }

  digest(identity) {
    return sha256(fs.readFileSync(this.seat(identity, 'agent.kdl')));
  }

  log(runtimeId) {
    return this.read(join(this.catalog, 'logs', `${runtimeId}.log`)) ?? '';
  }

  /** The pids that a task has reported in its seat, oldest first. */
  pids(identity, name = 'main') {
    return (this.read(this.seat(identity, `${name}.pids`)) ?? '').split('\n').slice(0, -1).map(Number);
  }

  /** Waits for the nth launch of a task to report its pid. */
  pid(identity, name = 'main', nth = 1) {
    return until(() => this.pids(identity, name)[nth - 1], `launch ${nth} of ${identity}.${name}`);
  }

  keepers(kind = '') {
    return processesIn(this.root).filter(
      (pid) =>
        commandOf(pid).includes(`${kind}-keeper.cjs`) &&
        !commandOf(statOf(pid)?.parent).includes('-keeper.cjs'),
    );
  }

  /** A keeper outlives its last task: it still writes the log and the journal, and removes its socket and pipes. */
  untilNoKeeper() {
    return until(() => this.keepers().length === 0, 'the keepers to end');
  }

  /** The path of a task's launch record, if it has one. */
  record(runtimeId) {
    const [name] = unlessGone(() => fs.readdirSync(this.hostPath('tasks', runtimeId))) ?? [];
    return name && this.hostPath('tasks', runtimeId, name);
  }

  /** Starts any program here. The result has `stdout` and `stderr` so far, and `done`. */
  spawn(file, args, { env, cwd = this.root, input } = {}) {
    const child = spawn(file, args, { cwd, env: { ...this.env, ...env }, detached: true });
    const handle = { pid: child.pid, child, stdout: '', stderr: '', hasEnded: false };
    child.stdin.on('error', () => undefined).end(input);
    for (const stream of ['stdout', 'stderr'])
      child[stream].setEncoding('utf8').on('data', (text) => (handle[stream] += text));
    handle.done = new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code, signal) => {
        handle.hasEnded = true;
        resolve({ code, signal, stdout: handle.stdout, stderr: handle.stderr });
      });
    });
    handle.stop = (signal = 'SIGTERM') => (child.kill(signal), handle.done);
    return handle;
  }

  /** Runs a shell script that must succeed, and gives its output. */
  async sh(script, options) {
    const result = await this.spawn('sh', ['-ec', script], options).done;
    expect(result.code, `${script}\n${result.stderr}`).toBe(0);
    return result.stdout;
  }

  /** Starts tenure. With `trap` (see trap.cjs), the handle's `trapped()` gives the pid and step, once reached. */
  start(args, { trap, cli = CLI, ...options } = {}) {
    if (!trap) return this.spawn(process.execPath, [cli, ...args], options);
    const mark = this.path(`trap-${(this.#traps += 1)}`);
    const env = { ...options.env, TRAP: JSON.stringify({ root: this.root, nth: 1, mark, ...trap }) };
    const handle = this.spawn(process.execPath, ['--require', TRAP, CLI, ...args], { ...options, env });
    handle.steps = () => (this.read(`${mark}.steps`) ?? '').split('\n').slice(0, -1);
    handle.trapped = () => {
      const reached = JSON.parse(this.read(mark) ?? 'null');
      return trap.action !== 'SIGSTOP' || (reached && statOf(reached.pid)?.state === 'T') ? reached : null;
    };
    return handle;
  }

  /** Runs tenure to its end. Unlike `start`, it may reuse a process. */
  async run(words, options) {
    const order = { cwd: this.root, ...options, words, env: { ...this.env, ...options?.env } };
    return (await mayReuseProcess(order)) ? runReused(order) : this.start(words, options).done;
  }

  /** Runs tenure with --json. Gives the document, checked against its schema, with `exit` added. */
  async json(args, options) {
    return resultOf(await this.run(['--json', ...args], options));
  }

  /** The same, for a command that must exit with 0. */
  async ok(args, options) {
    const result = await this.json(args, options);
    expect(result.exit, JSON.stringify(result)).toBe(0);
    return result;
  }

  upOnce(...args) {
    return this.ok(['up', '--once', ...args]);
  }

  /** Starts a supervisor whose timer is too slow to help any test, and waits until it holds the host. */
  async supervise(args = [], options) {
    const handle = this.start(['up', '--interval', '1h', ...args], options);
    const claim = () => unlessGone(() => fs.readdirSync(this.hostPath('supervisor')))?.[0];
    await until(() => handle.hasEnded || claim()?.includes(`.${handle.pid}.`), 'the supervisor to start');
    expect(handle.hasEnded, handle.stderr).toBe(false);
    return handle;
  }

  async row(runtimeId) {
    return (await this.json(['tasks'])).tasks.find((row) => row.runtimeId === runtimeId);
  }

  /** Waits until a task's row passes `check`, or is in that state. */
  untilRow(runtimeId, check) {
    return until(async () => {
      const row = await this.row(runtimeId);
      return row && (typeof check === 'string' ? row.runtime.state === check : check(row)) && row;
    }, `${runtimeId}: ${check}`);
  }

  unpublish(identity, digest = this.digest(identity), options = undefined) {
    return this.json(['agent', 'unpublish', `dev3.${identity}`, '--expect-sha256', digest], options);
  }
}

export function resultOf({ code, stdout, stderr }) {
  expect(stdout, stderr).not.toBe('');
  const document = JSON.parse(stdout);
  checkAgainstSchema(document);
  return { ...document, exit: code };
}
