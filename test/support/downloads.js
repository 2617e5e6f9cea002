import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tenure-tests');

/** A folder outside the repository that `fill` prepares once. A run that was cut short leaves nothing that counts. */
export function cachedFolder(name, fill) {
  const folder = join(CACHE, name);
  if (fs.existsSync(folder)) return folder;
  fs.mkdirSync(CACHE, { recursive: true });
  const staged = fs.mkdtempSync(`${folder}.`);
  try {
    fill(staged);
    if (!fs.existsSync(folder)) fs.renameSync(staged, folder);
  } finally {
    fs.rmSync(staged, { recursive: true, force: true });
  }
  return folder;
}

/** The environment without what `npm run` adds, which would aim another npm at this package. */
export function outsideNpmScript() {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/i.test(name),
    ),
  );
}

export function npm(cwd, ...words) {
  execFileSync('npm', [...words, '--prefer-offline', '--no-audit', '--no-fund'], {
    cwd,
    env: outsideNpmScript(),
    stdio: 'pipe',
  });
}
