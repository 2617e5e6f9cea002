import { basename } from 'node:path';
import { requireAbility } from '../../adapters/abilities.js';
import { listAdapters } from '../../adapters/names.js';
import { recognise } from '../../adapters/recognise.js';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { shellQuote } from '../../base/text.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { checkHost, commandFor, createSite } from '../../catalog/site.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { findProgram } from '../../platform/programs.js';
import { literal, toEnvironment } from '../../spec/expand.js';
import { kdlNode, writeKdl } from '../../spec/kdl/write.js';
import { nameProblem } from '../../spec/names.js';
import { noteWorkspace } from '../../supervisor/launch/footprinting.js';
import { recordTrust } from '../../supervisor/launch/trust.js';
import { provideWorktree, type WorktreeOrder } from '../../supervisor/worktree/provide.js';
import { list, operand, text, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { planWorktree, workspaceNode } from '../work/worktree-plan.js';
import { admit } from './admission.js';
import { programNodes } from './program-nodes.js';
import { publish } from './publish.js';

export interface Initialised {
  status: 'published' | 'unchanged' | 'generation-conflict';
  busId: string;
  path: string;
  /** Of the spec in the seat. */
  sha256: string | null;
  workspace: string;
  /** Null without `--worktree`. */
  branch: string | null;
  /** The settings file in which `--trust` recorded the folder. */
  trustedIn: string | null;
  /** The command to run next. */
  next: string;
  message: string;
}

const INPUT = {
  argv: list(operand('[-- COMMAND...]', 'The program and its arguments (default: $SHELL)')),
  name: text('ID', "Its identity (default: the folder's name)"),
  worktree: text('[BRANCH]', 'Give it a git worktree of its own, on this branch (default: its name)', {
    isValueOptional: true,
  }),
  trust: toggle("Record its folder as trusted in the coding agent's own settings"),
};

/** Publishes an agent that runs a command, by default the user's shell, in the current folder. */
async function init(input: Values<typeof INPUT>, context: Context): Promise<Initialised> {
  const { environment, signal } = context;
  const folder = process.cwd();
  const identity = input.name ?? identityFrom(folder);
  const problem = nameProblem(identity);
  if (problem !== undefined)
    throw new TenureError('usage', `The name ${JSON.stringify(identity)} ${problem}.`);
  const argv = input.argv?.length ? [...input.argv] : [environment.SHELL || 'sh'];
  const call = recognise({ argv }, null);
  if (input.trust && !call)
    throw new TenureError('usage', `--trust is for ${listAdapters('and')}; give one of them after --.`);
  if (input.trust && call) requireAbility(call.adapter, 'trust');
  const worktree =
    input.worktree === undefined
      ? undefined
      : await planWorktree({ folder, identity, branch: input.worktree || identity }, context);
  const workspace = worktree?.path ?? folder;
  const spec = writeKdl(
    kdlNode('agent', [identity], {}, [
      kdlNode('host', [checkHost(context.site.host)]),
      worktree ? workspaceNode(worktree) : kdlNode('workspace', [literal(folder)]),
      ...programNodes(argv),
    ]),
  );

  // Nothing is made or trusted for a spec that the seat will refuse.
  const { agent } = await admit({ label: '<spec>', bytes: Buffer.from(spec), sha256: sha256(spec) });
  const site = createSite(context.site);
  const inSeat = digestOnDisk(canonicalSpecPath(site.catalog, site.host, identity));
  const fits = inSeat === null || inSeat === sha256(spec);
  // The worktree first: a repeat can use one that is left, while a trusted path that holds nothing is a risk.
  if (fits && worktree) {
    const { git, source, path, branch, from } = worktree;
    const order: WorktreeOrder = {
      ...{ site, busId: agent.busId, source, path, branch, from },
      takes: input.worktree ? 'work' : 'nothing',
      isNewAgent: inSeat === null,
      howToGoOn: `write ${shellQuote(`--worktree=${branch}`)}`,
    };
    await provideWorktree(order, git.environment, signal);
  }
  const trustedIn =
    fits && call && input.trust
      ? await recordTrust(call, workspace, toEnvironment(environment), signal)
      : null;

  const result = await publish({ spec, expectAbsent: true }, context);
  if (result.status === 'error') throw new TenureError(result.code, result.message);
  const { status, busId, path } = result;
  const fields = {
    status,
    busId,
    path,
    sha256: result.afterSha256,
    workspace,
    branch: worktree?.branch ?? null,
    trustedIn,
  };
  if (status === 'generation-conflict') {
    const message = `${busId} already exists, with another spec. Choose another name with --name, or edit ${path}`;
    return { ...fields, next: commandFor(site, 'agent', 'show', busId), message };
  }
  // So that gc can reclaim it even if the agent is never launched.
  if (worktree) noteWorkspace(site, busId, busId, workspace);
  const [program = ''] = argv;
  const caveat = findProgram(program, environment.PATH, workspace)
    ? ''
    : `; but ${program} is not on your PATH`;
  return { ...fields, next: commandFor(site, 'up'), message: `${status} ${busId} as ${path}${caveat}` };
}

function identityFrom(folder: string): string {
  const name = basename(folder)
    .replace(/[^\p{L}\p{N}_-]+/gu, '-')
    .replace(/^-+|-+$/g, '');
  return [...name].slice(0, 48).join('') || 'agent';
}

export default defineOperation({
  summary: 'Write a spec for an agent that runs in the current folder, for "up"',
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  run: init,
});
