import { setMaxListeners } from 'node:events';
import { loadBundle } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import { USE_MCP_TOOLS } from '../../catalog/sandbox-advice.js';
import { forShell, resolveSite, type Variables } from '../../catalog/site.js';
import type { Fields, Values } from './fields.js';
import { guardListeners } from './listeners.js';
import { type Context, type Operation, type Outcome, type Result, schemaOf } from './operation.js';
import { checkOptions, type Label, type Options } from './options.js';

/** What the cluster's bundle gives this folder, which lies below it and so cannot import it. */
export interface Router {
  route(name: string, input: Values<Fields>, context: Context<Fields>): Promise<Outcome>;
}

export interface Caller {
  environment: Variables;
  label?: Label;
  /** The variables of the shell into which a person would paste a hint. A program gets hints that work anywhere. */
  shell?: Variables | undefined;
}

/** The one way into an operation: it checks the options, makes the context, and runs it here or on the cluster. */
export async function perform(
  name: string,
  operation: Operation,
  options: unknown,
  { environment, label = (key) => key, shell }: Caller,
): Promise<Result> {
  let context: Context<Fields>;
  // The caller's signal may outlive many calls, and one call may have many waits at once.
  const call = new AbortController();
  const abort = (): void => call.abort();
  let listenerFailure: Result | undefined;
  const failByListener = (error: unknown): void => {
    listenerFailure ??= toFailure(schemaOf(name), error);
    abort();
  };
  try {
    checkOptions(operation, options, label);
    throwIfAborted(options.signal ?? undefined);
    const aimed = aim(operation, options, environment, label);
    context = {
      ...aimed,
      site: forShell(aimed.site, shell),
      signal: call.signal,
      events: guardListeners(pick(options, operation.events), call.signal, failByListener),
    };
  } catch (error) {
    return { ...toFailure(schemaOf(name), error), ...operation.notStarted };
  }

  setMaxListeners(0, call.signal);
  options.signal?.addEventListener('abort', abort);
  try {
    const input = pick(options, operation.input);
    const outcome = await (context.isCluster && operation.onCluster !== 'at-caller'
      ? loadBundle<Router>('cluster').route(name, input, context)
      : operation.run(input, context));
    return await explainIfReadOnly({ schema: schemaOf(name), ...outcome, ...listenerFailure });
  } catch (error) {
    return explainIfReadOnly({ ...toFailure(schemaOf(name), error), ...listenerFailure });
  } finally {
    options.signal?.removeEventListener('abort', abort);
  }
}

/** A sandbox lets a command write only to the agent's workspace, which the system's own words do not say. */
async function explainIfReadOnly(result: Result): Promise<Result> {
  const isRefused =
    ['error', 'failed'].includes(result.status) &&
    /\bEROFS\b|Read-only file system/.test(JSON.stringify(result));
  if (!isRefused || !(await import('../../runtime/observe/stamp.js')).isInToolSandbox()) return result;
  const message = `This command runs in a coding agent's sandbox, where it cannot write. ${USE_MCP_TOOLS} Or run the command outside the sandbox.`;
  return {
    ...('typed' in result && { typed: result.typed }),
    ...toFailure(result.schema, new TenureError('io', message)),
  };
}

function aim(
  { onCluster }: Operation,
  options: Options,
  environment: Variables,
  label: Label,
): Pick<Context, 'site' | 'isCluster' | 'environment'> {
  const { cluster, catalog } = options;
  if (cluster && (onCluster === 'local-only' || onCluster === 'no-site'))
    throw new TenureError('usage', 'This is local only; leave out the option cluster.');
  if (cluster && catalog !== undefined)
    throw new TenureError('usage', `Give either ${label('cluster')} or ${label('catalog')}.`);
  return {
    site: resolveSite(options, environment),
    isCluster: Boolean(cluster),
    environment: typeof cluster === 'object' ? { ...environment, ...cluster } : environment,
  };
}

function pick(options: Options, fields: Fields = {}): Values<Fields> {
  const given = Object.entries(options).filter(([key, value]) => value !== undefined && key in fields);
  return Object.fromEntries(given);
}
