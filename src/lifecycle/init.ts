import { basename } from 'node:path';
import { TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import { commandFor, openSite, selectedHost, type SiteOptions } from '../catalog/site.js';
import { findProgram } from '../process/programs.js';
import { nameProblem } from '../spec/names.js';
import { kdlString } from '../spec/quote.js';
import { publish } from './publish.js';

export interface InitOptions extends SiteOptions {
  name?: string | undefined;
  argv: string[];
}

export interface Initialised {
  schema: 'tenure.init.v1';
  status: 'published' | 'unchanged' | 'generation-conflict';
  busId: string;
  path: string;
  /** Of the spec in the seat. */
  sha256: string | null;
  /** The command to run next. */
  next: string;
  message: string;
}

export type InitResult = Initialised | Failure<'tenure.init.v1'>;

/** Publishes an agent that runs a command, by default the user's shell, in the current folder. */
export function init(options: InitOptions): Promise<InitResult> {
  return asResult('tenure.init.v1', async () => {
    const workspace = process.cwd();
    const identity = options.name ?? identityFrom(workspace);
    const problem = nameProblem(identity);
    if (problem !== undefined)
      throw new TenureError('usage', `The name ${JSON.stringify(identity)} ${problem}.`);
    const argv = options.argv.length > 0 ? options.argv : [process.env.SHELL || 'sh'];
    // A dollar that the user's shell left alone is text, and must not be expanded at launch.
    const literal = (text: string): string => kdlString(text.replaceAll('$', () => '$$'));
    const spec = [
      `agent ${kdlString(identity)} {`,
      `  host ${kdlString(selectedHost(options))}`,
      `  workspace ${literal(workspace)}`,
      `  argv ${argv.map(literal).join(' ')}`,
      // An interactive shell ignores SIGTERM, so every stop would wait out the whole grace.
      ...(argv.length === 1 && /^(ba|da|z|k|fi)?sh$/.test(basename(argv[0] ?? ''))
        ? ['  stop-grace "1s"']
        : []),
      '}\n',
    ].join('\n');

    const result = await publish({ catalog: options.catalog, host: options.host, spec, expectAbsent: true });
    if (result.status === 'error') throw new TenureError(result.code, result.message);
    const { status, busId, path, afterSha256: sha256 } = result;
    const site = openSite(options);
    if (status === 'generation-conflict') {
      const message = `${busId} already exists, with another spec. Choose another name with --name, or edit ${path}`;
      return { status, busId, path, sha256, next: commandFor(site, 'agent', 'show', busId), message };
    }
    const [program = ''] = argv;
    const caveat = findProgram(program, process.env.PATH, workspace)
      ? ''
      : `; but ${program} is not on your PATH`;
    return {
      status,
      busId,
      path,
      sha256,
      next: commandFor(site, 'up'),
      message: `${status} ${busId} as ${path}${caveat}`,
    };
  });
}

function identityFrom(folder: string): string {
  const name = basename(folder)
    .replace(/[^\p{L}\p{N}_-]+/gu, '-')
    .replace(/^-+|-+$/g, '');
  return [...name].slice(0, 48).join('') || 'agent';
}
