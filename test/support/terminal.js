import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { until } from './processes.js';

/** Runs a shell command on a real terminal, whose emulator answers queries as a user's would. */
export function openTerminal(box, command, { cols = 100, rows = 30 } = {}) {
  const screen = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  const pty = spawn('/bin/sh', ['-c', command], {
    cols,
    rows,
    cwd: box.root,
    env: { ...box.env, TERM: 'xterm-256color' },
  });
  const terminal = {
    pid: pty.pid,
    screen,
    raw: '',
    type: (text) => pty.write(text),
    lines: () =>
      Array.from({ length: screen.rows }, (_, row) =>
        screen.buffer.active.getLine(screen.buffer.active.baseY + row).translateToString(true),
      ),
    shows: (text) => until(() => terminal.lines().join('\n').includes(text), `the terminal to show ${text}`),
    resize(columns, lines) {
      screen.resize(columns, lines);
      pty.resize(columns, lines);
    },
  };
  pty.onData((data) => {
    terminal.raw += data;
    screen.write(data);
  });
  screen.onData((reply) => pty.write(reply));
  return terminal;
}
