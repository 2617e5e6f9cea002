import fs from 'node:fs';
import { builtFile } from '../../base/build-info.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import type { Failure } from '../../base/result.js';
import { checkHost } from '../../catalog/site.js';
import { reloadUnits, stopUnit, unitPath } from '../../platform/user-units.js';
import type { Context } from '../table/operation.js';
import { UNIT_MARK, type UnitSettings } from './unit-file.js';

type ServiceSchema = 'tenure.service-install.v1' | 'tenure.service-uninstall.v1' | 'tenure.service-print.v1';

export interface Unit {
  unit: string;
  path: string;
  text: string;
}

export interface ServiceReport {
  schema: ServiceSchema;
  status: 'installed' | 'uninstalled' | 'unchanged' | 'ok';
  /** The unit's name. */
  unit: string;
  path: string;
  /** The unit file; null after an uninstall. */
  text: string | null;
  /** Only with `serve`: the unit that keeps `tenure serve` running. */
  serve?: Unit;
}

export type ServiceResult = ServiceReport | Failure<ServiceSchema>;

export function locate(name: string | undefined): { unit: string; path: string } {
  if (name !== undefined && !/^\w[\w.-]{0,99}$/.test(name))
    throw new TenureError('usage', '--name may hold only letters, digits, dots, dashes and underscores.');
  const unit = name === undefined ? 'tenure.service' : `tenure-${name}.service`;
  return { unit, path: unitPath(unit) };
}

export function settingsFor({ site, environment }: Context, notify?: string): UnitSettings {
  return {
    node: process.execPath,
    script: builtFile('tenure.cjs'),
    catalog: ifPresent(() => fs.realpathSync(site.catalog)) ?? site.catalog,
    host: checkHost(site.host),
    notify,
    searchPath: environment.PATH ?? '/usr/local/bin:/usr/bin:/bin',
  };
}

/** Undefined if there is no unit. Throws if somebody else wrote it. */
export function readOwnUnit(path: string): string | undefined {
  const stat = lstatIfPresent(path);
  const text = stat?.isFile() ? fs.readFileSync(path, 'utf8') : undefined;
  if (stat === undefined || text?.startsWith(UNIT_MARK)) return text;
  throw new TenureError(
    'managed',
    `${path} was not written by tenure, so it is left alone. Choose another with --name.`,
  );
}

export async function removeOwnUnit(
  { unit, path }: Omit<Unit, 'text'>,
  fileOnly: boolean | undefined,
  signal: AbortSignal,
): Promise<void> {
  if (readOwnUnit(path) === undefined) return;
  if (!fileOnly) await stopUnit(unit, `${path} is still there`, signal);
  fs.unlinkSync(path);
  if (!fileOnly) await reloadUnits(`${path} is removed`, signal);
}
