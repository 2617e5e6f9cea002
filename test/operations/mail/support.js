import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { until } from '../../support/processes.js';
import { REPOSITORY, sandbox, task } from '../../support/sandbox.js';

const LISTENER = fileURLToPath(new URL('listener.cjs', import.meta.url));

export const NAME = /^\d{13}-[0-9a-hjkmnp-tv-z]{6}\.md$/;
export const nameAt = (ms, id = 'aaaaaa') => `${String(ms).padStart(13, '0')}-${id}.md`;

/** A task that reports its state and adds each line that it is given to `heard` in its seat. */
export const LISTENS = `argv ${JSON.stringify(process.execPath)} ${JSON.stringify(LISTENER)}`;

/** A catalog with the agents pine and oak, which do not run, and the name `st2`. */
export function office(options) {
  const box = sandbox(options);
  for (const identity of ['pine', 'oak']) box.declare(identity, task('exec'));
  fs.symlinkSync(`${REPOSITORY}dist/st2.cjs`, box.path('bin/st2'));
  const inbox = (identity, ...below) => box.seat(identity, 'resources/inbox', ...below);
  const heard = (identity) => (box.read(box.seat(identity, 'heard')) ?? '').split('\n').slice(0, -1);
  return Object.assign(box, {
    inbox,
    archive: (identity, ...below) => box.seat(identity, 'resources/archive', ...below),
    namesIn: (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []),
    st2: (args, more) => box.start(args, { ...more, cli: box.path('bin/st2') }).done,
    /** Gives the file name. */
    mail: async (from, to, ...flags) =>
      (await box.ok(['message', 'send', to, '--as', from, ...flags], { input: 'the body' })).filename,
    list: async (...args) => (await box.ok(['message', 'ls', ...args])).messages,
    heard,
    untilHeard: (identity, count) =>
      until(() => heard(identity).length >= count && heard(identity), `${count} lines`),
  });
}
