import { text as readAll } from 'node:stream/consumers';
import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import {
  damagedHooks,
  installShippedFiles,
  isShippedHook,
  SHIPPED_HOOKS,
  shippedHooksFolder,
} from '../../supervisor/launch/shipped-files.js';
import { runHook } from './hook-actions.js';
import { hookProblem } from '../../supervisor/render/hooks.js';
import { defineCommand } from '../cli/command.js';
import { say, writeJsonLine } from '../cli/output.js';

export const install = defineCommand({
  summary: "Write tenure's hooks, as up does",
  flags: { replace: { describe: 'No effect' }, 'allow-downgrade': { describe: 'No effect' } },
  run: (args) =>
    asResult('st2.hooks', () => {
      const site = openSite(args.site);
      refuseRootInUsersCatalog(site.catalog);
      installShippedFiles(site);
      return { status: 'ok', folder: shippedHooksFolder(site) };
    }),
  print: ({ folder }) => say(`installed in ${folder}`),
});

/** Of a folder that is not tenure's, only that the six can run is known. */
function check(options: SiteOptions, chosen?: string): { status: 'ok'; folder: string } {
  const site = openSite(options);
  const folder = chosen || shippedHooksFolder(site);
  const problems =
    folder === shippedHooksFolder(site)
      ? damagedHooks(site).map((path) => `${path} is missing or changed; to restore it: st2 hooks install`)
      : SHIPPED_HOOKS.flatMap((name) => {
          const problem = hookProblem({ path: `${folder}/${name}`, mustRun: true });
          return problem === undefined ? [] : `${folder}/${name} ${problem}`;
        });
  if (problems[0] !== undefined) throw new TenureError('io', problems[0]);
  return { status: 'ok', folder };
}

export const verify = defineCommand({
  summary: 'Check the hooks in $ST_HOOKS',
  run: (args) => asResult('st2.hooks', () => check(args.site, process.env.ST_HOOKS)),
  print: ({ folder }) => say(`verified ${folder}`),
});

export const verifyOwn = defineCommand({
  summary: "Check tenure's own hooks",
  run: (args) => asResult('st2.hooks', () => check(args.site)),
  print: ({ folder }) => say(`verified ${folder}`),
});

export const run = defineCommand({
  summary: "Do what one of tenure's hooks does",
  operands: ['<HOOK>'],
  // A failure must give exit 1: to both agents, 2 from a hook is an order.
  run: ({ subject }) =>
    asResult('st2.hooks', async () => {
      if (!isShippedHook(subject)) throw new TenureError('not-found', `There is no hook ${subject}.`);
      return { status: 'ok', ...(await runHook(subject, () => readAll(process.stdin))) };
    }),
  print({ output, wake }) {
    if (output) writeJsonLine(output);
    if (wake) process.stderr.write(wake);
  },
  exitCode: ({ wake }) => (wake ? 2 : 0),
});
