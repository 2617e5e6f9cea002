import { setMaxListeners } from 'node:events';
import { TenureError } from '../base/errors.js';
import { type Body, type Failure, toFailure } from '../base/result.js';
import * as table from '../operations/table.js';
import { loadOperation, type Named } from '../operations/table/entry.js';
import type { Fields, Values } from '../operations/table/fields.js';
import {
  type Context,
  type Operation,
  type Outcome,
  type Result,
  schemaOf,
} from '../operations/table/operation.js';
import { onNode } from './calls/on-node.js';
import { Nomad } from './nomad/http.js';
import { readSettings } from './nomad/settings.js';
import { requireEntry } from './store/lookup.js';

type Coordinator<Input = Fields, Events = Fields, Own = Outcome> = (
  nomad: Nomad,
  input: Values<Input>,
  context: Context<Events>,
) => Promise<Body<Own> | Failure>;

/** The function must take the operation's input and give its result. It is loaded when it is needed, like the operation. */
function coordinate<Input, Events, Own>(
  { command }: Named<Operation<Input, Events, Own>>,
  load: () => Promise<NoInfer<Coordinator<Input, Events, Own>>>,
): [string, () => Promise<Coordinator>] {
  return [command, load as unknown as () => Promise<Coordinator>];
}

export const COORDINATED = new Map([
  coordinate(table.apply, async () => (await import('./commands/apply.js')).apply),
  coordinate(table.restart, async () => (await import('./commands/restart.js')).restart),
  coordinate(table.publish, async () => (await import('./commands/publish.js')).publish),
  coordinate(table.move, async () => (await import('./commands/move.js')).move),
  coordinate(table.retire, async () => (await import('./commands/retire.js')).retire),
  coordinate(table.unpublish, async () => (await import('./commands/unpublish.js')).unpublish),
  coordinate(table.suspend, async () => (await import('./commands/state.js')).suspend),
  coordinate(table.resume, async () => (await import('./commands/state.js')).resume),
  coordinate(table.setDesiredState, async () => (await import('./commands/state.js')).setState),
  coordinate(table.listAgents, async () => (await import('./commands/ls.js')).listAgents),
  coordinate(table.doctor, async () => (await import('./commands/doctor.js')).doctor),
  coordinate(table.showAgent, async () => (await import('./commands/show.js')).showAgent),
  coordinate(table.prompt, async () => (await import('./commands/conversation.js')).prompt),
  coordinate(table.wait, async () => (await import('./commands/conversation.js')).wait),
  coordinate(table.answer, async () => (await import('./commands/conversation.js')).answer),
  coordinate(table.logs, async () => (await import('./commands/logs.js')).logs),
  coordinate(table.attach, async () => (await import('./commands/terminal.js')).attach),
  coordinate(table.sendMessage, async () => (await import('./commands/mail.js')).sendMessage),
  coordinate(table.replyToMessage, async () => (await import('./commands/mail.js')).replyToMessage),
  coordinate(table.listMessages, async () => (await import('./commands/mail.js')).listMessages),
  coordinate(table.readMessage, async () => (await import('./commands/mail.js')).readMessage),
  coordinate(table.archiveMessage, async () => (await import('./commands/mail.js')).archiveMessage),
  coordinate(table.messageThread, async () => (await import('./commands/mail.js')).messageThread),
]);

/** Runs an operation where its `onCluster` says. */
export async function route(name: string, input: Values<Fields>, given: Context<Fields>): Promise<Outcome> {
  const over = new AbortController();
  const context = { ...given, signal: AbortSignal.any([given.signal, over.signal]) };
  setMaxListeners(0, context.signal);
  const { onCluster, notStarted } = await loadOperation(name);
  // Once the request has been handed on, only whoever has it can say that nothing was done.
  let isSent = false;
  const onSent = (): void => void (isSent = true);
  try {
    const nomad = new Nomad(readSettings(context.environment), context.signal);
    if (typeof onCluster === 'object') {
      const subject = input[onCluster.nodeOf];
      if (typeof subject !== 'string')
        throw new TenureError('usage', `On a cluster, ${name} needs an agent.`);
      const entry = await requireEntry(nomad, subject, true);
      const operation = { command: name } as Named & ((options: object) => Promise<Result>);
      return await onNode(nomad, entry, operation, { ...input, ...context.events }, { onSent });
    }
    const run = await COORDINATED.get(name)?.();
    if (!run) throw new Error(`${name} is coordinated, but the cluster has no function for it`);
    onSent();
    return await run(nomad, input, context);
  } catch (error) {
    // The caller is in another bundle, and would not know this one's errors.
    return { ...toFailure(schemaOf(name), error), ...(!isSent && notStarted) };
  } finally {
    // This closes the connections that were kept for another request.
    over.abort();
  }
}
