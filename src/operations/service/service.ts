import fs from 'node:fs';
import { dirname } from 'node:path';
import { builtFile } from '../../base/build-info.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';
import { asResult, type Failure } from '../../base/result.js';
import type { Site } from '../../catalog/paths.js';
import { catalogPath, openSite, selectedHost, type SiteOptions } from '../../catalog/site.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import { reloadUnits, runsInUnit, startUnit, stopUnit, unitPath } from '../../platform/user-units.js';
import { servesLine, UNIT_MARK, type UnitSettings, unitText } from './unit-file.js';

export interface ServiceOptions extends SiteOptions {
  /** Makes the unit `tenure-<name>.service`, for a second catalog or host. */
  name?: string | undefined;
  /** The command for `up --notify`. */
  notify?: string | undefined;
  /** Only write or remove the file, and leave systemctl alone. */
  fileOnly?: boolean | undefined;
}

type ServiceSchema = 'tenure.service-install.v1' | 'tenure.service-uninstall.v1' | 'tenure.service-print.v1';

export interface ServiceReport {
  schema: ServiceSchema;
  status: 'installed' | 'uninstalled' | 'unchanged' | 'ok';
  /** The unit's name. */
  unit: string;
  path: string;
  /** The unit file; null after an uninstall. */
  text: string | null;
}

export type ServiceResult = ServiceReport | Failure<ServiceSchema>;

function locate({ name }: ServiceOptions): { unit: string; path: string } {
  if (name !== undefined && !/^\w[\w.-]{0,99}$/.test(name))
    throw new TenureError('usage', '--name may hold only letters, digits, dots, dashes and underscores.');
  const unit = name === undefined ? 'tenure.service' : `tenure-${name}.service`;
  return { unit, path: unitPath(unit) };
}

function settingsFor(options: ServiceOptions): UnitSettings {
  const named = catalogPath(options);
  return {
    node: process.execPath,
    script: builtFile('tenure.cjs'),
    catalog: ifPresent(() => fs.realpathSync(named)) ?? named,
    host: selectedHost(options),
    notify: options.notify,
    searchPath: process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin',
  };
}

/** Undefined if there is no unit. Throws if somebody else wrote it. */
function readOwnUnit(path: string): string | undefined {
  const stat = ifPresent(() => fs.lstatSync(path));
  const text = stat?.isFile() ? fs.readFileSync(path, 'utf8') : undefined;
  if (stat === undefined || text?.startsWith(UNIT_MARK)) return text;
  throw new TenureError(
    'managed',
    `${path} was not written by tenure, so it is left alone. Choose another with --name.`,
  );
}

/** The unit would start, and then fail again and again. */
function refuseOtherSupervisor(site: Site, unit: string): void {
  const pid = findSupervisor(site)?.pid;
  if (pid === undefined || runsInUnit(pid, unit)) return;
  throw new TenureError(
    'supervisor-running',
    `pid ${pid} already supervises ${site.host}, so nothing was installed. End it first, which disturbs no task: kill ${pid}`,
  );
}

export function printService(options: ServiceOptions): Promise<ServiceResult> {
  return asResult('tenure.service-print.v1', () => ({
    status: 'ok',
    ...locate(options),
    text: unitText(settingsFor(options)),
  }));
}

export function installService(options: ServiceOptions): Promise<ServiceResult> {
  return asResult('tenure.service-install.v1', async () => {
    const site = openSite(options);
    const { unit, path } = locate(options);
    const text = unitText(settingsFor(options));
    const before = readOwnUnit(path);
    if (before !== undefined && !before.includes(servesLine(site)))
      throw new TenureError(
        'already-exists',
        `${path} serves another catalog or host. Uninstall it, or add a second unit with --name.`,
      );
    if (!options.fileOnly) refuseOtherSupervisor(site, unit);
    makeFolder(dirname(path));
    if (before !== text) replaceFile(path, text, { durable: true });
    if (!options.fileOnly) await startUnit(unit, `${path} is written`);
    return { status: before === text ? 'unchanged' : 'installed', unit, path, text };
  });
}

export function uninstallService(options: ServiceOptions): Promise<ServiceResult> {
  return asResult('tenure.service-uninstall.v1', async () => {
    const { unit, path } = locate(options);
    const text = readOwnUnit(path);
    if (text === undefined) return { status: 'unchanged', unit, path, text: null };
    if ((options.catalog ?? options.host) !== undefined && !text.includes(servesLine(settingsFor(options))))
      throw new TenureError(
        'not-found',
        `${path} serves another catalog or host, so it was left. Name the right unit with --name.`,
      );
    if (!options.fileOnly) await stopUnit(unit, `${path} is still there`);
    fs.unlinkSync(path);
    if (!options.fileOnly) await reloadUnits(`${path} is removed`);
    return { status: 'uninstalled', unit, path, text: null };
  });
}
