import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import type { ReadContextResult } from '../../operations/mail/context.js';
import type { MessageHeader } from '../../catalog/mail/mailbox.js';
import type { MessageList, MessageRead } from '../../operations/mail/read.js';
import type { Thread } from '../../operations/mail/thread.js';
import { status } from '../../operations/status/presence.js';
import type { Arguments } from '../cli/arguments.js';
import { type Command, type Commands, defineCommand, type Result } from '../cli/command.js';
import { AS_FLAG, type Flags } from '../cli/flags.js';
import { say, warn, writeJsonLine } from '../cli/output.js';
import { loadCommand } from '../cli/registry.js';

type Load = () => Promise<{ default: Command }>;

/** st2's fields, in its order. */
function toWire(message: MessageHeader & { body?: string }): object {
  const { filename, ts, from, subject, inReplyTo, tags, priority, body, problem } = message;
  if (problem !== null) warn(problem);
  return { filename, ts, from, subject, inReplyTo, tags, priority, body };
}

/** tenure's command, with st2's bare JSON. The flag `beatenBy` wins over `--json`. */
function withBareJson<Outcome extends Result>(
  name: string,
  toJson: (result: Outcome) => object,
  beatenBy?: string,
): [string, Load] {
  return changed(name, (command) => ({
    print(result, args) {
      if (args.json && !(beatenBy && args.has(beatenBy))) writeJsonLine(toJson(result as Outcome));
      else command.print(result, args);
    },
  }));
}

function changed(name: string, change: (command: Command) => Partial<Command> = () => ({})): [string, Load] {
  return [
    name,
    async () => {
      const command = await loadCommand(name);
      return { default: { ...command, ...change(command) } };
    },
  ];
}

/** Hooks count on exit 0 here. The warning keeps the failure from passing for an empty context. */
const contextRead = changed('context read', (command) => ({
  async run(args: Arguments<Flags>, commands) {
    const result = (await command.run(args, commands)) as ReadContextResult;
    if (result.status !== 'error' || result.code !== 'io') return result;
    return { schema: result.schema, status: 'ok', text: '', warnings: [result.message] };
  },
}));

const presence = defineCommand({
  summary: "Read or set an agent's presence",
  operands: ['[id]'],
  flags: { ...AS_FLAG, set: { value: 'WORD', choices: SETTABLE_PRESENCES, describe: 'Set it' } },
  run: (args) =>
    status({
      ...args.site,
      id: args.operands[0] ?? args.text('as'),
      set: args.text('set'),
      ifUnrecognised: 'offline',
    }),
  print: (result, args) => say(args.has('set') ? 'status: ' : '', result.status),
});

const validate = changed('validate', (command) => ({
  print: (result, args) => (args.json ? writeJsonLine(result) : command.print(result, args)),
  run: async (args) =>
    (await import('../../operations/validate/validate.js')).validate({
      ...args.site,
      strict: args.has('strict'),
      trackedIsWarning: true,
    }),
}));

const SAME = ['message send', 'message reply', 'message archive', 'context write', 'context append'];
const RESOURCE = ['add', 'ls', 'read', 'remove'].map((verb) => `resource ${verb}`);

export const ST2_COMMANDS: Commands = new Map<string, Load>([
  ...[...SAME, ...RESOURCE].map((name) => changed(name)),
  withBareJson<MessageList>('message ls', ({ messages }) => messages.map(toWire), 'count'),
  withBareJson<MessageRead>('message read', ({ message }) => toWire(message), 'raw'),
  withBareJson<Thread>('message thread', ({ messages }) => messages.map(toWire)),
  contextRead,
  validate,
  ['status', () => Promise.resolve({ default: presence })],
  // The command line's parser knows `agents` by this name.
  ['ls', () => import('./agents.js')],
  ['ding', () => import('./ding.js')],
  ['ping', () => import('./ding.js')],
  ['hooks install', async () => ({ default: (await import('./hooks.js')).install })],
  ['hooks verify', async () => ({ default: (await import('./hooks.js')).verify })],
  ['hooks verify-own', async () => ({ default: (await import('./hooks.js')).verifyOwn })],
  ['hooks run', async () => ({ default: (await import('./hooks.js')).run })],
]);
