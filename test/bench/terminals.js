import { setTimeout as delay } from 'node:timers/promises';
import { spawn } from 'node-pty';
import { findOnPath, Fleet, median, percentile } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { FLOOR, TenureFleet } from './supervisors.js';

const KEYS_A_ROUND = 200;
const BETWEEN_KEYS_MS = 5;
const SETTLE_MS = 1000;
const DRAINED_BYTES = 20_000_000;

const tmux = findOnPath('tmux');
export const TMUX = { name: 'tmux', missing: !tmux && 'apt-get install tmux' };

/** Each class runs scripts on terminals of 80 by 24, all in one keeper or server. */
class TenureTerminals extends TenureFleet {
  async open(scripts) {
    for (const [name, script] of Object.entries(scripts)) this.declare(name, this.taskNode(script, 'pty'));
    await this.time(this.tenure('up', '--once'));
  }

  attachCommand(name) {
    return this.tenure('attach', name);
  }
}

class TmuxTerminals extends Fleet {
  tmux = [tmux, '-u', '-S', 'socket', '-f', this.write('tmux.conf', 'set -g status off\n')];

  async open(scripts) {
    for (const [name, script] of Object.entries(scripts))
      await this.time([...this.tmux, 'new-session', '-d', '-x', '80', '-y', '24', '-s', name, script]);
  }

  attachCommand(name) {
    return [...this.tmux, 'attach', '-t', name];
  }
}

/** Only for a quiet terminal. */
class FloorTerminals extends Fleet {
  async open({ quiet }) {
    await this.timeUntilReported(1, () => this.spawn([process.execPath, FLOOR, 'hold', 'quiet', quiet]));
  }

  attachCommand(name) {
    return [process.execPath, FLOOR, 'attach', name];
  }
}

/** From a key pressed in a real viewer to its echo there. */
async function timeEchoes(fleet, neighbours) {
  await fleet.open({ quiet: 'echo ready; exec cat', ...neighbours });
  const [file, ...args] = fleet.attachCommand('quiet');
  const viewer = spawn(file, args, { cwd: fleet.folder, env: fleet.env, name: 'xterm-256color' });
  const shown = (text) =>
    new Promise((resolve) => {
      const listener = viewer.onData((data) => data.includes(text) && (listener.dispose(), resolve()));
    });
  await shown('ready');
  await delay(SETTLE_MS);

  const times = [];
  for (let count = 0; count < KEYS_A_ROUND; count += 1) {
    await delay(BETWEEN_KEYS_MS);
    const startMs = performance.now();
    viewer.write('x');
    await shown('x');
    times.push(performance.now() - startMs);
  }
  return times;
}

/** Like a test run's or a compiler's: lines of 20 to 75 columns, in which the colour changes every few words. */
function colouredOutput() {
  const words = ['PASS', 'src/module.ts', 'expected', '1234', 'warning:', 'to', 'return', '=>', 'value'];
  const styles = ['31', '1;32', '33', '38;5;208', '2', '38;2;90;140;250', '4;36'];
  const lines = [];
  for (let bytes = 0, nth = 0; bytes < DRAINED_BYTES; bytes += lines.at(-1).length) {
    let line = '';
    for (let columns = 0; columns < 20 + ((lines.length * 7) % 42); nth += 1) {
      const word = words[nth % words.length];
      line += nth % 4 === 0 ? `\x1b[${styles[nth % styles.length]}m${word}\x1b[0m ` : `${word} `;
      columns += word.length + 1;
    }
    lines.push(`${line}\n`);
  }
  return lines.join('');
}

/** From when `cat` starts until it has ended. A terminal holds only a few KiB that nobody has read. */
async function timeDrain(fleet, output) {
  fleet.write('output', output);
  await fleet.time(['mkfifo', 'go']);
  await fleet.open({
    loud: `cd ${fleet.folder}; read word < go; cat output; echo $$ >> pids; exec sleep 100000`,
  });
  await delay(SETTLE_MS);
  return [await fleet.timeUntilReported(1, () => fleet.write('go', '\n'))];
}

/** They take turns. Gives all samples of tenure, of tmux and of any other. */
async function sampleEach(rounds, measure, ...others) {
  const samples = [[], TMUX.missing ? undefined : [], ...others.map(() => [])];
  for (let round = 0; round < rounds; round += 1)
    for (const [index, Terminals] of [TenureTerminals, TmuxTerminals, ...others].entries()) {
      if (!samples[index]) continue;
      const fleet = new Terminals(0);
      samples[index].push(...(await measure(fleet)));
      await fleet.destroy();
    }
  return samples;
}

function toRow(label, samples, summarise, target) {
  const [ours, theirs, floor] = samples.map((times) => times && summarise(times));
  const times = [ours, theirs, floor].map((ms) => figure(ms, 'ms'));
  return [label, ...times, verdict(floor, theirs)[0], ...verdict(ours, theirs, target)];
}

const HEADING = ['At the terminal', 'tenure', 'tmux', 'floor', 'floor / tmux', 'tenure / tmux', 'target', ''];

export async function compareEcho(rounds) {
  const alone = await sampleEach(rounds, (fleet) => timeEchoes(fleet, {}), FloorTerminals);
  const beside = await sampleEach(rounds, (fleet) => timeEchoes(fleet, { noisy: 'exec yes' }));
  const p99 = (times) => percentile(times, 99);
  printTable(HEADING, [
    toRow("A key's echo, median", alone, median, 2.5),
    toRow("A key's echo, p99", alone, p99),
    toRow('The same beside `yes`, median', beside, median, 2.5),
    toRow('The same beside `yes`, p99', beside, p99),
  ]);
}

export async function compareDrain(rounds) {
  const output = colouredOutput();
  const drain = (movement) =>
    sampleEach(rounds, (fleet) => timeDrain(fleet, output.replaceAll('\n', `\n${movement}`)));
  printTable(HEADING, [
    toRow('Draining 20 MB, unattached', await drain(''), median, 1),
    toRow('The same, with a movement within each line', await drain('\x1b[G'), median, 1.5),
    // tenure skips the other lines if nobody could see them. Of these it has to draw every one.
    toRow('The same, with one up and down in each line', await drain('\x1b[A\x1b[B'), median, 1.5),
  ]);
}
