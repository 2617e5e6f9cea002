import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/build/inputs.js';

/** The tenure that is measured. It is a copy, so the checkout may change during a run. */
export const installed = {
  /** The real path of its command. */
  command: '',
  library: () => import(pathToFileURL(join(dirname(installed.command), 'index.js')).href),
};

/** Packs the checkout and installs it as a user would. Gives the command. */
export function installPackage() {
  const prefix = fs.mkdtempSync(join(tmpdir(), 'tenure-bench-package-'));
  process.on('exit', () => fs.rmSync(prefix, { recursive: true, force: true }));
  // `npm run` passes its own settings down, the checkout's prefix among them.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(?:registry|cache)$)/.test(name)),
  );
  const npm = (...args) =>
    execFileSync('npm', ['--silent', '--prefer-offline', '--no-audit', '--no-fund', ...args], {
      cwd: prefix,
      env,
      encoding: 'utf8',
    });
  npm('install', '--global', '--prefix', prefix, `./${npm('pack', ROOT).trim()}`);
  return join(prefix, 'bin/tenure');
}
