import fs from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { tolerate } from '../base/errors.js';
import { type ProcessStat, readProcessFile } from './proc.js';

const SHELL = /^(?:[bd]?a|z|m?k|t?c|fi)?sh(?:[-\d.]*)$/;

/** What a signal that ends a process by default would do to this one. One that has gone counts as dying. */
export function reactionTo({ pid }: ProcessStat, signal: NodeJS.Signals): 'dies' | 'handles' | 'ignores' {
  const masks =
    readProcessFile(pid, 'stat')
      ?.replace(/^.*\) /s, '')
      .split(' ')
      .slice(29, 32) ?? [];
  const [isBlocked, isIgnored, isCaught] = masks.map(
    (mask) => (Number(mask) >> (constants.signals[signal] - 1)) & 1,
  );
  // A program that blocks a signal reads it in its own time.
  return isIgnored ? 'ignores' : isCaught || isBlocked ? 'handles' : 'dies';
}

export function isShell({ pid, name }: ProcessStat): boolean {
  // A script goes by its own name.
  const program = (): string =>
    tolerate(['ENOENT', 'ESRCH', 'EACCES', 'EPERM'], () => fs.readlinkSync(`/proc/${pid}/exe`)) ?? '';
  return SHELL.test(name) || SHELL.test(basename(program()));
}

/** Only a shell that controls jobs sets aside the signal for writing from the background. */
export function isInteractiveShell(process: ProcessStat): boolean {
  return process.foregroundGroup > 0 && isShell(process) && reactionTo(process, 'SIGTTOU') !== 'dies';
}

/** With a trap for its exit, bash catches every deadly signal, even one that no script names, and exits on it. */
export function hasTrap(shell: ProcessStat, signal: NodeJS.Signals): boolean {
  return reactionTo(shell, signal) === 'handles' && reactionTo(shell, 'SIGVTALRM') !== 'handles';
}
