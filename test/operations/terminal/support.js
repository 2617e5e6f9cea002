import { until } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';

// Notes each read and resize in the file `reads`, and prints each file that appears under the name `say`.
const RECORDER = String.raw`
  const fs = require('fs');
  const note = (text) => fs.appendFileSync('reads', JSON.stringify([performance.now(), text]) + '\n');
  const size = () => process.stdout.columns + 'x' + process.stdout.rows;
  process.stdout.on('resize', () => note('<' + size() + '>'));
  process.stdin.setRawMode(true).setEncoding('latin1').on('data', note);
  setInterval(() => {
    if (!fs.existsSync('say')) return;
    fs.renameSync('say', 'said');
    process.stdout.write(fs.readFileSync('said'));
  }, 10);
  process.stdout.write(process.argv[2] + 'ready at ' + size() + '\r\n');
`;

/** pine runs a program that first prints `opening`. */
export async function recorder(opening = '') {
  const box = sandbox();
  box.write(box.seat('pine', 'recorder.js'), RECORDER);
  box.declare(
    'pine',
    `argv "node" "recorder.js" ${JSON.stringify(opening).replace(/\\u(\w{4})/g, '\\u{$1}')}`,
  );
  await box.upOnce();
  await box.ok(['peek', 'pine', '--wait', 'ready']);
  const reads = () =>
    (box.read(box.seat('pine', 'reads')) ?? '')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const input = () =>
    reads()
      .map(([, text]) => text)
      .join('');
  return Object.assign(box, {
    reads,
    input,
    gets: (ending) =>
      until(
        () => input().endsWith(ending) && input(),
        `the program to get ${JSON.stringify(ending.slice(-50))}`,
      ),
    say: (text) => box.write(box.seat('pine', 'say'), text),
  });
}

export const attach = (box, { flags = '', before = ':', cols = 80, rows = 24 } = {}) =>
  openTerminal(box, `${before}; tenure attach pine ${flags}; echo "exit $?"; exec sleep 600`, { cols, rows });

export async function detach(terminal, key = '\x1c') {
  terminal.type(key);
  await terminal.shows('exit 0');
}
