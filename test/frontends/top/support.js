import { until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';

export const KEYS = { down: '\x1b[B', right: '\x1b[C', left: '\x1b[D', end: '\x1b[F', detach: '\x1c' };
export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

export function report(state, message) {
  const asks = message === undefined ? '' : `:kind=permission:msg=${Buffer.from(message).toString('base64')}`;
  return `\x1b]7501;state=${state}${asks}\x07`;
}

/** A task that prints whatever is added to the file `<name>.out` in its working folder. */
export const puppet = (name = 'main') =>
  task('pty', name, `touch ${name}.out; echo $$ >> ${name}.pids; exec tail -c +1 -f ${name}.out`);

/** Runs `tenure top` on a real terminal, and then prints its exit code and whether the terminal is as it was. */
export async function openTop(box, { command = 'tenure top', ...size } = {}) {
  const after = 'echo "exit $?"; [ "$before" = "$(stty -g)" ] && echo restored; exec sleep 600';
  const top = openTerminal(box, `before=$(stty -g); echo earlier; ${command}; ${after}`, {
    cols: 80,
    rows: 24,
    ...size,
  });
  const text = () => top.lines().join('\n');
  const reach = (look, what) =>
    until(look, what).catch((error) => Promise.reject(new Error(`${error.message}:\n${text()}`)));
  Object.assign(top, {
    text,
    shows: (wanted) => reach(() => (wanted.test ? wanted.test(text()) : text().includes(wanted)), wanted),
    hides: (unwanted) => reach(() => !text().includes(unwanted), `${unwanted} to go`),
    /** The names in the list, from the top. */
    names() {
      const lines = top.lines().slice(2);
      const end = lines.findIndex((line) => !/^[> ] \S/.test(line));
      return lines.slice(0, end).map((line) => line.slice(2).split(' ')[0]);
    },
    lists: (...names) => reach(() => top.names().join() === names.join(), `the list ${names}`),
  });
  await top.shows('q quit');
  return top;
}
