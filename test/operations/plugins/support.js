import fs from 'node:fs';
import { join } from 'node:path';
import { task } from '../../support/sandbox.js';

/** Writes a folder of files. Objects become JSON, and text that starts with #! is executable. */
export function folderOf(box, files) {
  const folder = box.path(`source-${(box.sources = (box.sources ?? 0) + 1)}`);
  for (const [path, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    box.write(join(folder, path), text, text.startsWith('#!') ? 0o755 : 0o644);
  }
  return folder;
}

export const installWords = (folder, name = 'guards') => ['plugin', 'install', folder, '--name', name];

export const install = (box, files, name) => box.ok(installWords(folderOf(box, files), name));

export const release = (number) => ({ hook: `#!/bin/sh\necho release ${number}\n` });

export const storePath = (box, ...parts) => join(box.catalog, '.tenure/plugins', ...parts);

export const currentOf = (box, name = 'guards') => fs.readlinkSync(storePath(box, name, 'current'));

export const generationsOf = (box, name = 'guards') =>
  fs
    .readdirSync(storePath(box, name))
    .filter((entry) => /^[0-9a-f]{16}$/.test(entry))
    .sort();

/** An agent that writes its plugin's path to `seen`, then reports its pid and sleeps. */
export function declareUser(box, identity, name = 'guards', ...nodes) {
  const command = `echo "$TENURE_PLUGIN_${name.toUpperCase()}" > seen; echo $$ >> main.pids; exec sleep 600`;
  return box.declare(identity, `plugin "${name}"`, task('exec', 'main', command), ...nodes);
}

export async function seenBy(box, identity, nth = 1) {
  await box.pid(identity, 'main', nth);
  return box.read(box.seat(identity, 'seen')).trim();
}

/** Changes a file of the store, as only someone who insists can. */
export function tamper(path, text) {
  const { mode } = fs.statSync(path);
  fs.chmodSync(path, 0o644);
  fs.writeFileSync(path, text);
  fs.chmodSync(path, mode);
}

/** Lets the next writer take the lock from a paused or killed holder without waiting for it to expire. */
export function expireLock(box) {
  const lock = join(box.catalog, '.tenure/writer.lock');
  if (fs.existsSync(lock)) fs.utimesSync(lock, 0, 0);
}
