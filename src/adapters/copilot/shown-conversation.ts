import fs from 'node:fs';
import { ifPresent } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';
import { readAt } from '../../base/follow.js';
import { readArgv } from '../../platform/invocation.js';

export const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const SWITCH = new RegExp(
  `^\\S+ \\[INFO\\] (Registering|Unregistering) foreground session: (${UUID})$`,
  'gm',
);
const RESUME = new RegExp(`(?:^| )(?:--resume|-r|--session-id)[= ](${UUID})(?: |$)`);
const TAIL_BYTES = 128 * 1024;

/** The one on a process's screen, if the end of its log says. */
export function shownIn(log: string): string | undefined {
  const read = (fd: number): Buffer =>
    readAt(fd, Math.max(0, fs.fstatSync(fd).size - TAIL_BYTES), TAIL_BYTES);
  const tail = ifPresent(() => withDescriptor(log, 'r', read))?.toString() ?? '';
  const [, verb, id] = [...tail.matchAll(SWITCH)].at(-1) ?? [];
  return verb === 'Registering' ? id : undefined;
}

export function namedInArguments(pid: number): string | undefined {
  return RESUME.exec(readArgv(pid)?.join(' ') ?? '')?.[1];
}
