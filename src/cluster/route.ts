import { setMaxListeners } from 'node:events';
import '../operations/table.js';
import type { StateInput } from '../operations/lifecycle/desired-state.js';
import type { Fields, Values } from '../operations/table/fields.js';
import { flat } from '../operations/table/flat.js';
import { type Context, type Result, schemaOf } from '../operations/table/operation.js';
import { loadOperation, type Named } from '../operations/table/entry.js';
import { TenureError } from '../base/errors.js';
import { toFailure } from '../base/result.js';
import { onNode } from './calls/on-node.js';
import { connect } from './commands/connect.js';
import { requireEntry } from './store/lookup.js';
import { apply } from './commands/apply.js';
import { prompt, wait } from './commands/conversation.js';
import { doctor } from './commands/doctor.js';
import { logs } from './commands/logs.js';
import { listAgents } from './commands/ls.js';
import * as mail from './commands/mail.js';
import { move } from './commands/move.js';
import { publish } from './commands/publish.js';
import { restart } from './commands/restart.js';
import { retire } from './commands/retire.js';
import { showAgent } from './commands/show.js';
import { setState } from './commands/state.js';
import { attach } from './commands/terminal.js';
import { unpublish } from './commands/unpublish.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Coordinator = (input: any, context: Context<any>) => Promise<Result>;

// TEMPORARY: for a function that still takes one options object.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
const old =
  (run: (options: any) => Promise<Result>): Coordinator =>
  (input, context) =>
    run(flat(input, context));

export const COORDINATED: Record<string, Coordinator> = {
  apply,
  restart,
  'agent publish': publish,
  'agent move': move,
  'agent retire': retire,
  'agent unpublish': unpublish,
  'agent suspend': (input: StateInput, context) =>
    setState('tenure.agent-suspend.v1', { ...input, state: 'suspended' }, context),
  'agent resume': (input: StateInput, context) =>
    setState('tenure.agent-resume.v1', { ...input, state: 'running' }, context),
  'agent desired-state': (input: StateInput, context) =>
    setState('tenure.agent-desired-state.v1', input, context),

  ls: listAgents,
  doctor,
  'agent show': showAgent,

  prompt,
  wait,
  logs,
  attach,

  'message send': mail.sendMessage,
  'message reply': mail.replyToMessage,
  'message ls': mail.listMessages,
  'message read': mail.readMessage,
  'message archive': mail.archiveMessage,
  'message thread': mail.messageThread,
};

/** Runs an operation where its `onCluster` says. */
export async function route(name: string, input: Values<Fields>, given: Context<Fields>): Promise<Result> {
  const over = new AbortController();
  const context = { ...given, signal: AbortSignal.any([given.signal, over.signal]) };
  setMaxListeners(0, context.signal);
  try {
    const { onCluster, notStarted } = await loadOperation(name);
    if (typeof onCluster === 'object')
      return await onNodeOf(name, onCluster.nodeOf, notStarted, input, context);
    const coordinate = COORDINATED[name];
    if (!coordinate) throw new Error(`${name} is coordinated, but the cluster has no function for it`);
    return await coordinate(input, context);
  } catch (error) {
    // The caller is in another bundle, and would not know this one's errors.
    return toFailure(schemaOf(name), error);
  } finally {
    // This closes the connections that were kept for another request.
    over.abort();
  }
}

async function onNodeOf(
  command: string,
  field: string,
  notStarted: object | undefined,
  input: Values<Fields>,
  context: Context<Fields>,
): Promise<Result> {
  // Once the request has left, only the node can say that nothing was done.
  let isSent = false;
  try {
    const subject = input[field];
    if (typeof subject !== 'string')
      throw new TenureError('usage', `On a cluster, ${command} needs an agent.`);
    const nomad = connect(context);
    const entry = await requireEntry(nomad, subject, true);
    const operation = { command } as Named & ((options: object) => Promise<Result>);
    const onSent = (): void => void (isSent = true);
    return await onNode(nomad, entry, operation, { ...input, ...context.events }, { onSent });
  } catch (error) {
    return { ...toFailure(schemaOf(command), error), ...(!isSent && notStarted) };
  }
}
