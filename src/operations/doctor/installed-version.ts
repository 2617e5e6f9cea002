import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import type { Adapter } from '../../adapters/adapter.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { shellCommand } from '../../base/text.js';
import { askProgram } from '../../supervisor/launch/ask-program.js';
import type { Installation } from './installations.js';

const PATIENCE_MS = 10_000;
const VERSION = /\d+(\.\d+)+/;
const PACKAGE = v.object({ name: v.string(), version: v.string() });

/** Throws if it cannot tell. The package comes first, since some programs take seconds to start. */
export async function installedVersion(adapter: Adapter, installation: Installation): Promise<string> {
  const argv = [installation.path, '--version'];
  const shown = shellCommand(...argv);
  const ofPackage = adapter.updatesElsewhere
    ? undefined
    : packageVersion(adapter, fs.realpathSync.native(installation.path));
  const text = ofPackage ?? (await askProgram(installation, argv, shown, PATIENCE_MS));
  const [version] = VERSION.exec(text?.slice(0, 1000) ?? '') ?? [];
  if (version === undefined) throw new TenureError('io', `${shown} fails, or prints no version`);
  return version;
}

/** Only a package that npm has installed counts: a checkout's version says little of what was built from it. */
function packageVersion(adapter: Adapter, file: string): string | undefined {
  const folder = dirname(file);
  if (!folder.includes('/node_modules/')) return undefined;
  const text = ifPresent(() => fs.readFileSync(join(folder, 'package.json'), 'utf8'));
  const found = asShape(PACKAGE, text && parseJsonObject(text));
  if (!found) return packageVersion(adapter, folder);
  return adapter.names.includes(basename(found.name)) ? found.version : undefined;
}

export function isNewer(version: string, than: string): boolean {
  const [own = [], other = []] = [version, than].map((text) =>
    (VERSION.exec(text)?.[0] ?? text).split('.').map(Number),
  );
  const differences = own.map((part, index) => part - (other[index] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) > 0;
}
