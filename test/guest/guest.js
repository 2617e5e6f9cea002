import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { until } from '../support/processes.js';
import { USER } from './image.js';

const PATIENCE_MS = 600_000;
const base64 = (text) => Buffer.from(text).toString('base64');

/** A virtual machine with no network. Its second serial port, which has a root shell, is qemu's stdin and stdout. */
export class Guest {
  #qemu;
  #output = '';
  #commands = 0;

  constructor(image, consoleFile) {
    Object.assign(this, { image, consoleFile });
  }

  async boot() {
    this.#output = '';
    this.#qemu = spawn(
      'qemu-system-x86_64',
      [
        // While the guest works, its clock counts instructions, 2 ns each. So it is as fast on a busy host as on a quiet one,
        // as far as its own timeouts can tell.
        ...['-accel', 'tcg', '-icount', 'shift=1'],
        ...['-m', '1536', '-nic', 'none', '-nodefaults', '-display', 'none'],
        ...['-no-reboot', '-serial', `file:${this.consoleFile}`, '-serial', 'stdio'],
        ...['-drive', `file=${this.image.disk},format=raw,if=none,id=disk,cache=unsafe`],
        ...['-device', 'nvme,serial=disk,drive=disk', '-kernel', this.image.kernel],
        ...['-append', 'root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet mitigations=off cryptomgr.notests'],
      ],
      { stdio: ['pipe', 'pipe', 'inherit'] },
    );
    this.#qemu.stdout.setEncoding('utf8').on('data', (text) => (this.#output += text));
    await this.#await(/guest is up/);
  }

  #await(pattern) {
    const look = () => {
      if (this.#qemu.exitCode !== null) throw new Error(`qemu has ended; see ${this.consoleFile}`);
      return pattern.exec(this.#output);
    };
    return until(look, `${pattern} from the guest`, PATIENCE_MS);
  }

  /** Runs a script as root, outside any login. Gives its output, and throws if it fails. */
  async root(script) {
    const end = `end-${(this.#commands += 1)}`;
    this.#output = '';
    const lines = base64(script).replace(/.{70}/g, '$&\n');
    this.#qemu.stdin.write(
      `base64 -d >/run/script <<END\n${lines}\nEND\nsh -e /run/script </dev/null >/run/said 2>&1; code=$?; cat /run/said; echo ${end} $code.\n`,
    );
    const found = await this.#await(new RegExp(`${end} (\\d+)\\.`));
    const output = this.#output.slice(0, found.index).trim();
    if (found[1] !== '0') throw new Error(`${script}\nexited with ${found[1]}:\n${output}`);
    return output;
  }

  /** Runs a script as an ordinary user, in a login of its own that then ends. */
  login(script) {
    const ssh = `ssh -q -o KexAlgorithms=curve25519-sha256 -o StrictHostKeyChecking=no -i /home/${USER}/.ssh/id_ed25519 ${USER}@localhost`;
    return this.root(`${ssh} 'sh -ec "$(echo ${base64(script)} | base64 -d)" </dev/null'`);
  }

  /** Waits until a root script succeeds. */
  until(condition) {
    return this.root(
      `end=$(($(date +%s) + 180)); until ${condition}; do test $(date +%s) -lt $end; sleep 1; done`,
    );
  }

  async reboot() {
    this.#qemu.stdin.write('systemctl reboot\n');
    await once(this.#qemu, 'exit');
    await this.boot();
  }

  /** What the guest has not flushed is lost. */
  async cutPower() {
    if (this.#qemu?.kill('SIGKILL')) await once(this.#qemu, 'exit');
  }
}
