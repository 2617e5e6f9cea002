import { withLogDefaults } from '../operations/logs/logs.js';
import { soleName } from '../operations/restart/operation.js';
import type { Fields, Values } from '../operations/table/fields.js';
import { flat } from '../operations/table/flat.js';
import { type Context, type Result, schemaOf } from '../operations/table/operation.js';
import { loadOperation, type Named } from '../operations/table/entry.js';
import { asResult } from '../base/result.js';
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
import { restart, restartMany } from './commands/restart.js';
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

const COORDINATED: Record<string, Coordinator> = {
  apply: old(apply),
  restart: old((options) =>
    soleName(options) === undefined
      ? restartMany({ names: [], ...options })
      : restart({ ...options, name: soleName(options) }),
  ),
  'agent publish': old(publish),
  'agent move': old(move),
  'agent retire': old(retire),
  'agent unpublish': old(unpublish),
  'agent suspend': old((options) => setState('tenure.agent-suspend.v1', { ...options, state: 'suspended' })),
  'agent resume': old((options) => setState('tenure.agent-resume.v1', { ...options, state: 'running' })),
  'agent desired-state': old((options) => setState('tenure.agent-desired-state.v1', options)),

  ls: old(listAgents),
  doctor: old(doctor),
  'agent show': old(showAgent),

  prompt: old(prompt),
  wait: old(wait),
  logs: old((options) => logs(withLogDefaults(options))),
  attach: old((options) =>
    attach({ readOnly: false, follow: false, input: process.stdin, output: process.stdout, ...options }),
  ),

  'message send': mail.sendMessage,
  'message reply': mail.replyToMessage,
  'message ls': mail.listMessages,
  'message read': mail.readMessage,
  'message archive': mail.archiveMessage,
  'message thread': mail.messageThread,
};

/** Runs an operation where its `onCluster` says. */
export async function route(name: string, input: Values<Fields>, context: Context<Fields>): Promise<Result> {
  // The caller is in another bundle, and would not know this one's errors.
  return asResult(schemaOf(name), async () => {
    const { onCluster } = await loadOperation(name);
    if (typeof onCluster === 'object') return onNodeOf(String(input[onCluster.nodeOf]), name, input, context);
    const coordinate = COORDINATED[name];
    if (!coordinate) throw new Error(`${name} is coordinated, but the cluster has no function for it`);
    return coordinate(input, context);
  });
}

async function onNodeOf(
  subject: string,
  command: string,
  input: Values<Fields>,
  context: Context<Fields>,
): Promise<Result> {
  const nomad = connect(context);
  const operation = { command } as Named & ((options: object) => Promise<Result>);
  return onNode(nomad, await requireEntry(nomad, subject, true), operation, { ...input, ...context.events });
}
