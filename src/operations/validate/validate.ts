import { refuseHalfApplied } from '../../catalog/half-applied.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { INTERNAL, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { catalogIssues } from './catalog-issues.js';

export interface Validation {
  status: 'ok' | 'invalid';
  catalog: string;
  /** How many agents loaded, duplicates included. */
  agents: number;
  errors: number;
  warnings: number;
  issues: SpecIssue[];
}

export default defineOperation({
  summary: 'Check every spec, the file that declares an agent',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    strict: toggle('Fail on a warning too'),
    trackedIsWarning: toggle('As st2 does, pass a render that would change a file that git tracks', INTERNAL),
  },

  /** Checks every spec in a catalog. */
  async run(input, { site }): Promise<Validation> {
    const declarations = await discover(openSite(site));
    refuseHalfApplied(declarations.site.catalog);
    const issues = await catalogIssues(declarations, undefined, input.trackedIsWarning);
    const errors = issues.filter((issue) => issue.severity === 'error').length;
    return {
      status: (input.strict ? issues.length : errors) > 0 ? 'invalid' : 'ok',
      catalog: declarations.site.catalog,
      agents: declarations.all.filter(({ agent }) => agent).length,
      errors,
      warnings: issues.length - errors,
      issues,
    };
  },
});
