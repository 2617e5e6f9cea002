import { basename } from 'node:path';
import { listAdapters } from '../../adapters/names.js';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { asResult, type Failure } from '../../base/result.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { commandFor, createSite, selectedHost, type SiteOptions } from '../../catalog/site.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { noteWorkspace } from '../../supervisor/launch/footprinting.js';
import { findProgram } from '../../platform/programs.js';
import { nameProblem } from '../../spec/names.js';
import { kdlString } from '../../spec/quote.js';
import { admit } from './admission.js';
import { makeWorktree, planWorktree } from './init-worktree.js';
import { publish } from './publish.js';
import { recordTrust } from './trust.js';
import { list, operand, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface InitOptions extends SiteOptions {
  name?: string | undefined;
  argv: string[];
  /** Work in a new git worktree on this branch; empty for one named after the agent. */
  worktree?: string | undefined;
  /** Record the folder as trusted in the program's own settings. */
  trust?: boolean | undefined;
}

export interface Initialised {
  schema: 'tenure.init.v1';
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

export type InitResult = Initialised | Failure<'tenure.init.v1'>;

/** Publishes an agent that runs a command, by default the user's shell, in the current folder. */
export function init(options: InitOptions): Promise<InitResult> {
  return asResult('tenure.init.v1', async () => {
    const identity = options.name ?? identityFrom(process.cwd());
    const problem = nameProblem(identity);
    if (problem !== undefined)
      throw new TenureError('usage', `The name ${JSON.stringify(identity)} ${problem}.`);
    const argv = options.argv.length > 0 ? options.argv : [process.env.SHELL || 'sh'];
    const call = recognise({ argv }, null);
    if (options.trust && !call)
      throw new TenureError('usage', `--trust is for ${listAdapters('and')}; give one of them after --.`);
    const worktree =
      options.worktree === undefined
        ? undefined
        : await planWorktree(process.cwd(), identity, options.worktree || identity);
    const workspace = worktree?.path ?? process.cwd();
    const spec = specText(identity, selectedHost(options), workspace, argv, call);

    // Nothing is made or trusted for a spec that the seat will refuse.
    await admit({ label: '<spec>', bytes: Buffer.from(spec), sha256: sha256(spec) });
    const site = createSite(options);
    const fits = [null, sha256(spec)].includes(
      digestOnDisk(canonicalSpecPath(site.catalog, site.host, identity)),
    );
    // The worktree first: a repeat can use one that is left, while a trusted path that holds nothing is a risk.
    if (fits && worktree) await makeWorktree(worktree);
    const trustedIn = fits && call && options.trust ? await recordTrust(call, workspace) : null;

    const result = await publish({ ...site, spec, expectAbsent: true });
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
    const caveat = findProgram(program, process.env.PATH, workspace)
      ? ''
      : `; but ${program} is not on your PATH`;
    return { ...fields, next: commandFor(site, 'up'), message: `${status} ${busId} as ${path}${caveat}` };
  });
}

function specText(
  identity: string,
  host: string,
  workspace: string,
  argv: string[],
  call: AgentCall | undefined,
): string {
  // A dollar that the user's shell left alone is text, and must not be expanded at launch.
  const literal = (text: string): string => kdlString(text.replaceAll('$', () => '$$'));
  // An interactive shell ignores SIGTERM, so every stop would wait out the whole grace.
  const isShell = argv.length === 1 && /^(ba|da|z|k|fi)?sh$/.test(basename(argv[0] ?? ''));
  const nodes = [
    `host ${kdlString(host)}`,
    `workspace ${literal(workspace)}`,
    `argv ${argv.map(literal).join(' ')}`,
    call && !call.isPlain && `adapter "${call.adapter.name}"`,
    call?.adapter.canResume(call.args) && 'conversation "resume"',
    isShell && 'stop-grace "1s"',
  ];
  return `agent ${kdlString(identity)} {\n${nodes.map((node) => (node ? `  ${node}\n` : '')).join('')}}\n`;
}

function identityFrom(folder: string): string {
  const name = basename(folder)
    .replace(/[^\p{L}\p{N}_-]+/gu, '-')
    .replace(/^-+|-+$/g, '');
  return [...name].slice(0, 48).join('') || 'agent';
}

export default defineOperation({
  summary: 'Publish a first agent for this machine and this folder',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    argv: list(operand('[-- COMMAND...]', 'The program and its arguments (default: $SHELL)')),
    name: text('ID', "Its identity (default: the folder's name)"),
    worktree: text('[BRANCH]', 'Give it a git worktree of its own, on this branch (default: its name)', {
      isValueOptional: true,
    }),
    trust: toggle("Record its folder as trusted in the coding agent's own settings"),
  },
  run: (input, context) => init(flat({ argv: [], ...input }, context)),
});
