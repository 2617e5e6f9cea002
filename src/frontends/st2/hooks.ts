import { text as readAll } from 'node:stream/consumers';
import { TenureError } from '../../base/errors.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import type { Site } from '../../catalog/paths.js';
import { openSite, type Variables } from '../../catalog/site.js';
import { operand, required, toggle } from '../../operations/table/fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import {
  damagedHooks,
  installShippedFiles,
  SHIPPED_HOOKS,
  shippedHooksFolder,
} from '../../supervisor/launch/shipped-files.js';
import { hookProblem } from '../../supervisor/render/hooks.js';
import { type Command, defineCommand } from '../cli/command.js';
import { say, writeJsonLine } from '../cli/output.js';
import { runHook } from './hook-actions.js';

/** Of a folder that is not tenure's, only that its scripts can run is known. */
function check(named: Site, chosen?: string): { status: 'ok'; folder: string } {
  const site = openSite(named);
  const folder = chosen || shippedHooksFolder(site);
  const problems =
    folder === shippedHooksFolder(site)
      ? damagedHooks(site).map((path) => `${path} is missing or changed; to restore it: st2 hooks install`)
      : [...SHIPPED_HOOKS.keys()].flatMap((name) => {
          const problem = hookProblem({ path: `${folder}/${name}`, mustRun: true });
          return problem === undefined ? [] : `${folder}/${name} ${problem}`;
        });
  if (problems[0] !== undefined) throw new TenureError('io', problems[0]);
  return { status: 'ok', folder };
}

export const install = defineCommand(
  defineOperation({
    summary: "Write tenure's hooks, as up does",
    effect: 'writes',
    onCluster: 'local-only',
    input: { replace: toggle('No effect'), allowDowngrade: toggle('No effect') },
    run: (_, context) => {
      const site = openSite(context.site);
      refuseRootInUsersCatalog(site.catalog);
      installShippedFiles(site);
      return { status: 'ok', folder: shippedHooksFolder(site) };
    },
  }),
  { print: ({ folder }) => say(`installed in ${folder}`) },
);

function verifying(summary: string, folderIn: (environment: Variables) => string | undefined): Command {
  const operation = defineOperation({
    summary,
    effect: 'reads',
    onCluster: 'local-only',
    input: {},
    run: (_, { site, environment }) => check(site, folderIn(environment)),
  });
  return defineCommand(operation, { print: ({ folder }) => say(`verified ${folder}`) });
}

export const verify = verifying('Check the hooks in $ST_HOOKS', ({ ST_HOOKS }) => ST_HOOKS);
export const verifyOwn = verifying("Check tenure's own hooks", () => undefined);

export const run = defineCommand(
  defineOperation({
    summary: "Do what one of tenure's hooks does",
    effect: 'writes',
    onCluster: 'local-only',
    input: { hook: required(operand('<HOOK>', "The hook's file name")) },
    // A failure must give exit 1: to both agents, 2 from a hook is an order.
    run: async ({ hook }, context) => {
      const shipped = SHIPPED_HOOKS.get(hook);
      if (!shipped) throw new TenureError('not-found', `There is no hook ${hook}.`);
      return { status: 'ok', ...(await runHook(hook, shipped, context, () => readAll(process.stdin))) };
    },
  }),
  {
    print({ output, wake }) {
      if (output) writeJsonLine(output);
      if (wake) process.stderr.write(wake);
    },
    exitCode: ({ wake }) => (wake ? 2 : 0),
  },
);
