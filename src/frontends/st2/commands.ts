import { toFailure } from '../../base/result.js';
import type { MessageHeader } from '../../catalog/mail/mailbox.js';
import type { MessageList } from '../../operations/mail/message-ls.js';
import type { MessageRead } from '../../operations/mail/message-read.js';
import type { Thread } from '../../operations/mail/thread.js';
import type { Outcome } from '../../operations/table/operation.js';
import { type Arguments, type Command, loadCommand } from '../cli/command.js';
import { say, warn, writeJsonLine } from '../cli/output.js';
import { printContent } from '../cli/print-mail.js';

type Line = [name: string, load: () => Promise<Command>];
type Change = (command: Command) => Partial<Command>;

/** tenure's command of that name, with changes. */
function changed(name: string, ...changes: Change[]): Line {
  const load = async (): Promise<Command> =>
    changes.reduce((command, change) => ({ ...command, ...change(command) }), await loadCommand(name));
  return [name, load];
}

function withOptions(options: (args: Arguments) => Record<string, unknown>): Change {
  return (command) => ({
    prepare: async (args) => ({ ...(await command.prepare?.(args)), ...options(args) }),
  });
}

/** st2 prints bare JSON. The flag `beatenBy` wins over `--json`. */
function withBareJson<Own extends Outcome>(toJson: (result: Own) => object, beatenBy = ''): Change {
  return (command) => ({
    print(result, args) {
      if (args.json && !args[beatenBy]) writeJsonLine(toJson(result as Own));
      else command.print(result, args);
    },
  });
}

/** st2's fields, in its order. */
function toWire(message: MessageHeader & { body?: string }): object {
  const { filename, ts, from, subject, inReplyTo, tags, priority, body, problem } = message;
  if (problem !== null) warn(problem);
  return { filename, ts, from, subject, inReplyTo, tags, priority, body };
}

/** Hooks count on exit 0 here. The warning keeps the failure from passing for an empty context. */
const warnOfFailedRead: Change = ({ operation }) => ({
  operation: {
    ...operation,
    async run(input, context) {
      try {
        return await operation.run(input, context);
      } catch (error) {
        const { code, message } = toFailure('', error);
        if (code !== 'io') throw error;
        return { status: 'ok', text: '', warnings: [message] };
      }
    },
  },
});

const inAnyFolder = withOptions(() => ({ allowFlat: true }));
// st2 looks in one box only, and lets --raw beat --json.
const inOneBox = withOptions(({ raw }) => ({ box: 'inbox', onBytes: raw ? printContent : undefined }));

const SAME = ['message send', 'message reply', 'message archive', 'context write', 'context append'];
const RESOURCE = ['add', 'ls', 'read', 'remove'].map((verb) => `resource ${verb}`);

export const ST2_COMMANDS = new Map<string, () => Promise<Command>>([
  ...[...SAME, ...RESOURCE].map((name) => changed(name, inAnyFolder)),
  changed(
    'message ls',
    inAnyFolder,
    withBareJson<MessageList>(({ messages }) => messages.map(toWire), 'count'),
  ),
  changed(
    'message read',
    inAnyFolder,
    inOneBox,
    withBareJson<MessageRead>(({ message }) => toWire(message), 'raw'),
  ),
  changed(
    'message thread',
    inAnyFolder,
    withBareJson<Thread>(({ messages }) => messages.map(toWire)),
  ),
  changed('context read', inAnyFolder, warnOfFailedRead),
  changed(
    'validate',
    withOptions(() => ({ trackedIsWarning: true })),
    withBareJson((result) => result),
  ),
  changed(
    'status',
    withOptions(() => ({ ifUnrecognised: 'offline' })),
    () => ({
      print: (result, { set }) => say(set ? 'status: ' : '', result.status),
    }),
  ),
  // The command line's parser knows `agents` by this name.
  ['ls', async () => (await import('./agents.js')).default],
  ['ding', async () => (await import('./ding.js')).default],
  ['ping', async () => (await import('./ding.js')).default],
  ['hooks install', async () => (await import('./hooks.js')).install],
  ['hooks verify', async () => (await import('./hooks.js')).verify],
  ['hooks verify-own', async () => (await import('./hooks.js')).verifyOwn],
  ['hooks run', async () => (await import('./hooks.js')).run],
]);
