import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { ensureHostFolder, type Site } from '../../catalog/paths.js';
import { agentDigits, callerTag, digitsOfTag } from '../../platform/tags.js';
import { readRecords } from '../record-store.js';
import { judgeStamp, writeStamp } from './stamp.js';

export function prepareHost(site: Site, takeOver: boolean): void {
  refuseRootInUsersCatalog(site.catalog, true);
  writeStamp(site, takeOver);
  ensureHostFolder(site, 'tasks', 'staging', 'keepers', 'history');
}

/** Which of `busIds` this process runs inside, if any. */
export function enclosingAgent(site: Site, busIds: () => string[]): string | undefined {
  const digits = digitsOfTag(callerTag() ?? '');
  if (digits === undefined) return undefined;
  const verdict = judgeStamp(site);
  const paths = verdict.kind === 'local' ? verdict.paths : [site.catalog];
  return busIds().find((busId) => paths.some((path) => agentDigits(path, busId) === digits));
}

/** The agent of this catalog that this process runs inside. It goes by the launch's tag, since any variable can be changed. */
export function callingAgent(site: Site, declarations: Declarations): string | undefined {
  return enclosingAgent(site, () => [
    ...[...declarations.all, ...declarations.seats].map(({ busId }) => busId),
    ...readRecords(site).records.flatMap(({ claim }) => claim?.agent ?? []),
  ]);
}

/** A supervisor inside an agent would be stopped along with it. */
export function refuseToSuperviseFromInside(site: Site, declarations: Declarations): void {
  const inside = callingAgent(site, declarations);
  if (inside === undefined) return;
  throw new TenureError(
    'self-target',
    `This runs inside ${inside}, an agent of the same catalog, whose environment would pass to the tasks. Run it from outside.`,
  );
}

export function selfTarget(busId: string): TenureError {
  return new TenureError(
    'self-target',
    `This runs inside ${busId} and would stop its own caller. Run it from outside, or through: tenure detach -- tenure ...`,
  );
}
