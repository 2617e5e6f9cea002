import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DIST } from '../../scripts/build/inputs.js';
import { commandOf, signal } from '../support/processes.js';

/** Every process reports itself. All of a launch hold one lock, so a launch that cannot get it has a twin. */
const TASK_SCRIPT = `reports=$1 id=$2 generation=$3 manner=$4
report() { read -r stat < /proc/$$/stat; echo "$id $generation $1 $stat" >> "$reports/all"; }
case $manner in child|shed) trap '' TERM HUP; report $manner; exec sleep 3600 ;; esac
exec 9> "$reports/$id.lock"
flock -n 9 || report twin
report leader
case $manner in
  escaping) env -i PATH="$PATH" setsid sh "$0" "$reports" "$id" "$generation" child & ;;
  untagged) prlimit --locks=unlimited: sh "$0" "$reports" "$id" "$generation" shed & ;;
  stubborn) trap '' TERM HUP ;;
  crashing) sleep 0.3; exit 1 ;;
esac
exec sleep 3600
`;

export const MANNERS = ['plain', 'escaping', 'untagged', 'stubborn', 'crashing'];
export const HOST = 'chaos';
export const END_OF_SPEC = '}\n// whole\n';

/** A scratch folder with one catalog, and the tenure commands that run in it. */
export class World {
  running = new Set();

  /** While this is a promise, only the operator's commands start. */
  closed;
  /** The path that commands use, if not the catalog's own. */
  route;

  constructor(catalog) {
    this.folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tenure-chaos-')));
    this.catalog = catalog ?? join(this.folder, 'catalog');
    this.reports = join(this.folder, 'reports');
    fs.mkdirSync(this.catalog);
    this.write(join(this.reports, 'all'), '');
    this.write(join(this.folder, 'task.sh'), TASK_SCRIPT);
  }

  write(path, text) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
  }

  seat(identity, ...parts) {
    return join(this.catalog, 'agents', HOST, identity, ...parts);
  }

  /** `tasks` are {kind, name, manner}. */
  spec(identity, generation, tasks, ...nodes) {
    const taskNodes = tasks.map(({ kind, name, manner }) => {
      const argv = [
        'sh',
        join(this.folder, 'task.sh'),
        this.reports,
        `${identity}.${name}`,
        `${generation}`,
        manner,
      ];
      return `${kind} "${name}" { argv ${argv.map((word) => JSON.stringify(word)).join(' ')} }`;
    });
    const settings = [
      `host "${HOST}"`,
      'stop-grace "200ms"',
      'restart { attempts 100; interval "1s"; delay "20ms" }',
    ];
    return `agent "${identity}" {\n${[...settings, ...taskNodes, ...nodes].map((node) => `  ${node}\n`).join('')}${END_OF_SPEC}`;
  }

  /** `new` starts a supervisor of its own if it finds none. */
  killBackgroundSupervisors() {
    const found = fs
      .readdirSync('/proc')
      .filter((pid) => +pid > 0 && commandOf(pid).includes(` up --catalog=${this.folder}/`));
    for (const pid of found) signal(+pid, 'SIGKILL');
    return found.length;
  }

  /** Gives the command's JSON, or null if it was killed. */
  async tenure(role, args, input, cwd = this.folder) {
    while (this.closed && role !== 'operator') await this.closed;
    const child = spawn(process.execPath, [join(DIST, 'tenure.cjs'), args[0], '--json', ...args.slice(1)], {
      cwd,
      env: {
        PATH: process.env.PATH,
        HOME: this.folder,
        CATALOG: this.route ?? this.catalog,
        TENURE_HOST: HOST,
        TENURE_SCOPES: 'off',
      },
    });
    const entry = { role, child };
    const output = { stdout: '', stderr: '' };
    this.running.add(entry);
    child.stdin.on('error', () => undefined).end(input);
    child.stdout.on('data', (data) => (output.stdout += data));
    child.stderr.on('data', (data) => (output.stderr = (output.stderr + data).slice(-2000)));
    return new Promise((resolve) =>
      child.on('close', (_, cause) => {
        this.running.delete(entry);
        if (cause) resolve(cause === 'SIGKILL' ? null : { status: 'signalled', message: cause });
        else
          resolve(output.stdout ? JSON.parse(output.stdout) : { status: 'crashed', message: output.stderr });
      }),
    );
  }
}
