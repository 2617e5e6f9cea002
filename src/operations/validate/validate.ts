import { asResult, type Failure } from '../../base/result.js';
import { discover } from '../../runtime/observe/discover.js';
import { refuseHalfApplied } from '../../catalog/half-applied.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { catalogIssues } from './catalog-issues.js';
import { toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface ValidateOptions extends SiteOptions {
  /** Count a warning as a failure too. */
  strict?: boolean | undefined;
  /** Pass a render that would change a file that git tracks, as st2 does. Its launch is still held. */
  trackedIsWarning?: boolean | undefined;
}

export interface Validation {
  schema: 'tenure.validate.v1';
  status: 'ok' | 'invalid';
  catalog: string;
  /** How many agents loaded, duplicates included. */
  agents: number;
  errors: number;
  warnings: number;
  issues: SpecIssue[];
}

export type ValidateResult = Validation | Failure<'tenure.validate.v1'>;

/** Checks every spec in a catalog. */
export function validate(options: ValidateOptions = {}): Promise<ValidateResult> {
  return asResult('tenure.validate.v1', async () => {
    const declarations = await discover(openSite(options));
    refuseHalfApplied(declarations.site.catalog);
    const issues = await catalogIssues(declarations, undefined, options.trackedIsWarning);
    const errors = issues.filter((issue) => issue.severity === 'error').length;
    return {
      status: (options.strict ? issues.length : errors) > 0 ? 'invalid' : 'ok',
      catalog: declarations.site.catalog,
      agents: declarations.all.filter(({ agent }) => agent).length,
      errors,
      warnings: issues.length - errors,
      issues,
    };
  });
}

export default defineOperation({
  summary: 'Check every spec in the catalog',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    strict: toggle('Fail on a warning too'),
    trackedIsWarning: toggle('As st2 does, pass a render that would change a file that git tracks', {
      flag: null,
    }),
  },
  run: (input, context) => validate(flat(input, context)),
});
