import fs from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { tolerate } from '../base/errors.js';
import { GONE_OR_PRIVATE, type ProcessStat, readStatFields } from './proc.js';

const SHELL = /^(?:[bd]?a|z|m?k|t?c|fi)?sh(?:[-\d.]*)$/;

/** What a process has set for one signal. One that has gone has set nothing. */
function settingsFor(
  { pid }: ProcessStat,
  signal: NodeJS.Signals,
): Record<'isBlocked' | 'isIgnored' | 'isCaught', boolean> {
  const masks = readStatFields(pid).slice(29, 32);
  const [isBlocked = false, isIgnored = false, isCaught = false] = masks.map(
    (mask) => ((Number(mask) >> (constants.signals[signal] - 1)) & 1) === 1,
  );
  return { isBlocked, isIgnored, isCaught };
}

/** What a signal that ends a process by default would do to this one. */
export function reactionTo(process: ProcessStat, signal: NodeJS.Signals): 'dies' | 'handles' | 'ignores' {
  const { isBlocked, isIgnored, isCaught } = settingsFor(process, signal);
  // A program that blocks a signal reads it in its own time.
  return isIgnored ? 'ignores' : isCaught || isBlocked ? 'handles' : 'dies';
}

export function isShell({ pid, name }: ProcessStat): boolean {
  // A script goes by its own name.
  const program = (): string => tolerate(GONE_OR_PRIVATE, () => fs.readlinkSync(`/proc/${pid}/exe`)) ?? '';
  return SHELL.test(name) || SHELL.test(basename(program()));
}

/* What a shell blocks says nothing about it: dash blocks every signal for an instant round each command. */

/** Only a shell that controls jobs sets aside the signal for writing from the background. */
export function isInteractiveShell(process: ProcessStat): boolean {
  if (process.foregroundGroup <= 0 || !isShell(process)) return false;
  const { isIgnored, isCaught } = settingsFor(process, 'SIGTTOU');
  return isIgnored || isCaught;
}

/** Whether it has a plan of its own for the signal, which may be what ends its children. */
export function hasTrap(process: ProcessStat, signal: NodeJS.Signals): boolean {
  if (!isShell(process)) return reactionTo(process, signal) === 'handles';
  // With a trap for its exit, bash catches every deadly signal, even one that no script names, and exits on it.
  return settingsFor(process, signal).isCaught && !settingsFor(process, 'SIGVTALRM').isCaught;
}
