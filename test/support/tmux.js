import fs from 'node:fs';
import { until } from './processes.js';

let servers = 0;

/** Plays a task's whole log in a tmux of its size. Gives the rows on which `peek` and `capture-pane` differ. */
export async function compareWithTmux(box, runtimeId) {
  const log = box.path(`catalog/logs/${runtimeId}.log`);
  // The screen belongs to the log only if the log did not grow while it was read.
  const { text, columns, rows } = await until(async () => {
    fs.copyFileSync(log, box.path('played'));
    const screen = await box.ok(['peek', runtimeId]);
    return fs.statSync(log).size === fs.statSync(box.path('played')).size && screen;
  });
  const tmux = `tmux -u -f /dev/null -S tmux-${(servers += 1)}`;
  const play = String.raw`stty raw -echo; cat played; printf "\033]2;played\007"; exec sleep 600`;
  await box.sh(`${tmux} new-session -d -x ${columns} -y ${rows} '${play}'`);
  await until(async () => (await box.sh(`${tmux} display -p '#T'`)) === 'played\n');
  const theirs = (await box.sh(`${tmux} capture-pane -p; ${tmux} kill-server`)).split('\n');
  const ours = text.split('\n');
  return theirs
    .map((line, row) => ({ row, tmux: line.trimEnd(), peek: ours[row] ?? '' }))
    .filter(({ tmux, peek }) => tmux !== peek);
}
