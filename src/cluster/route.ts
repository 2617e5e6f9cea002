import { withLogDefaults } from '../operations/logs/logs.js';
import { soleName } from '../operations/restart/operation.js';
import type { Fields, Values } from '../operations/table/fields.js';
import { flat } from '../operations/table/flat.js';
import type { Context, Result } from '../operations/table/operation.js';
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
import { attach, peek, send } from './commands/terminal.js';
import { unpublish } from './commands/unpublish.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any
const COORDINATED: Record<string, (options: any) => Promise<Result>> = {
  apply,
  prompt,
  wait,
  doctor,
  peek,
  ls: listAgents,
  logs: (options) => logs(withLogDefaults(options)),
  send: (options) => send({ paste: false, keys: [], ...options }),
  attach: (options) =>
    attach({ readOnly: false, follow: false, input: process.stdin, output: process.stdout, ...options }),
  restart: (options) =>
    soleName(options) === undefined
      ? restartMany({ names: [], ...options })
      : restart({ ...options, name: soleName(options) }),
  'agent show': showAgent,
  'agent publish': publish,
  'agent move': move,
  'agent retire': retire,
  'agent unpublish': unpublish,
  'agent suspend': (options) => setState('tenure.agent-suspend.v1', { ...options, state: 'suspended' }),
  'agent resume': (options) => setState('tenure.agent-resume.v1', { ...options, state: 'running' }),
  'agent desired-state': (options) => setState('tenure.agent-desired-state.v1', options),
  'message send': mail.sendMessage,
  'message reply': mail.replyToMessage,
  'message ls': mail.listMessages,
  'message read': (options) =>
    mail.readMessage({ ...options, box: options.archive ? 'archive' : options.box }, options.onBytes),
  'message archive': mail.archiveMessage,
  'message thread': mail.messageThread,
};

export function route(name: string, input: Values<Fields>, context: Context<Fields>): Promise<Result> {
  return COORDINATED[name]!(flat(input, context));
}
