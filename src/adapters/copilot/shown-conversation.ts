import fs from 'node:fs';
import { ifPresent } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';
import { readAt } from '../../base/follow.js';
import { readArgv } from '../../platform/invocation.js';

export const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const SWITCH = new RegExp(`^\\S+ \\[INFO\\] Registering foreground session: (${UUID})$`, 'gm');
const RESUME = new RegExp(`(?:^| )(?:--resume|-r|--session-id)[= ](${UUID})(?: |$)`);
const TAIL_BYTES = 128 * 1024;

/** The line may have left the end of the log by the next look. */
let lastFound: { log: string; id: string } | undefined;

/** The last one on a process's screen. That holds while it shuts down, when it also writes to those out of sight. */
export function shownIn(log: string): string | undefined {
  const read = (fd: number): Buffer =>
    readAt(fd, Math.max(0, fs.fstatSync(fd).size - TAIL_BYTES), TAIL_BYTES);
  const tail = ifPresent(() => withDescriptor(log, 'r', read))?.toString() ?? '';
  const id = [...tail.matchAll(SWITCH)].at(-1)?.[1];
  if (id !== undefined) lastFound = { log, id };
  return lastFound?.log === log ? lastFound.id : undefined;
}

export function namedInArguments(pid: number): string | undefined {
  return RESUME.exec(readArgv(pid)?.join(' ') ?? '')?.[1];
}
