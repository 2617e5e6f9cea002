import fs from 'node:fs';
import { join } from 'node:path';
import { TenureError, tolerate } from '../base/errors.js';

/** The refusal to give if st2 stopped while it was replacing the specs, so that they are no one's wish. */
export function findHalfApplied(catalog: string): TenureError | undefined {
  const path = join(catalog, '.st2/catalog-apply-incomplete');
  if (!tolerate(['ENOTDIR'], () => fs.lstatSync(path, { throwIfNoEntry: false }))) return undefined;
  return new TenureError(
    'foreign-runtime',
    `st2 has applied only a part of these specs, going by ${path}. Finish that with st2, or check the specs and remove that file.`,
    { path },
  );
}

export function refuseHalfApplied(catalog: string): void {
  const refusal = findHalfApplied(catalog);
  if (refusal) throw refusal;
}
