import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { DIST, ROOT } from './inputs.js';

/** The bundles hold other packages' code, so their licences ship beside them. */
export function writeLicences(bundledFiles) {
  const folders = new Set(
    bundledFiles.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((relative) => {
    const folder = resolve(ROOT, relative);
    const { name, version, license } = JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(join(folder, file), 'utf8') : ''}`;
  });
  fs.writeFileSync(join(DIST, 'THIRD-PARTY-LICENSES.txt'), notices.join(`\n${'-'.repeat(72)}\n\n`));
}
