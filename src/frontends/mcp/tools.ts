import * as v from 'valibot';
import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import * as table from '../../operations/table.js';
import { LONGEST_CALL_S } from '../../operations/table/common-fields.js';
import { choice, field, required, text } from '../../operations/table/fields.js';
import { defineTool, type Tool } from './tool.js';

const MOST_LISTED = 100;

const WAIT_SECONDS = field(
  v.pipe(v.number(), v.gtValue(0), v.maxValue(LONGEST_CALL_S)),
  'seconds',
  'Wait this long for the reply',
);

/** Every agent's. None takes a path or a caller's name, runs a command or changes a spec. */
export const TOOLS: Record<string, Tool> = {
  agents: defineTool(table.listAgents, {
    description: 'List the agents that you can write to, and what each is doing.',
    async answer(run, _, you) {
      const result = await run({});
      if (result.status === 'error') return result;
      const agents = result.agents.map((agent) => {
        const { identity, owner, name, description, status, state, desiredState, actualState, unread } =
          agent;
        const activity = agent.activity.state;
        return {
          identity,
          owner,
          name,
          description,
          status,
          state,
          desiredState,
          actualState,
          activity,
          unread,
        };
      });
      return { status: result.status, you, agents, errors: result.errors };
    },
  }),
  status_set: defineTool(table.status, {
    description: 'Tell the others whether you can take work. dnd holds your mail notices for 15 minutes.',
    adds: { status: required(choice('WORD', SETTABLE_PRESENCES, 'What to show')) },
    answer: (run, { status }) => run({ set: status }),
  }),
  message_send: defineTool(table.sendMessage, {
    description:
      'Send a message to an agent. Its reply comes to your inbox, so you may end your turn meanwhile.',
    takes: ['to', 'body', 'subject', 'inReplyTo', 'tags'],
    adds: { waitSeconds: WAIT_SECONDS },
    async answer(run, { waitSeconds, ...draft }) {
      const result = await run({
        ...draft,
        ...(waitSeconds && { wait: true, timeoutMs: waitSeconds * 1000 }),
      });
      if (result.status !== 'error' || result.code !== 'timeout') return result;
      // A model that saw an error would send the message again.
      const { schema, to, filename, path } = result;
      return { schema, status: 'sent', to, filename, path, reply: null };
    },
  }),
  message_reply: defineTool(table.replyToMessage, {
    description: 'Answer a message that you got. It stays unread until you archive it.',
    takes: ['filename', 'body', 'subject'],
  }),
  message_ls: defineTool(table.listMessages, {
    description: `List your unread messages, or the archived ones: ${MOST_LISTED} at a time, oldest first. count is the whole number.`,
    takes: ['archive', 'from', 'sinceMs'],
    adds: { after: text('NAME', 'Go on after the message with this file name') },
    async answer(run, { after = '', ...filter }) {
      const result = await run(filter);
      if (result.status === 'error') return result;
      const rest = result.messages.filter((message) => message.filename > after);
      const messages = rest.slice(0, MOST_LISTED);
      const more = `${rest.length - MOST_LISTED} more follow. Call again with after: ${messages.at(-1)?.filename}`;
      return { ...result, messages, ...(rest.length > MOST_LISTED && { more }) };
    },
  }),
  message_read: defineTool(table.readMessage, {
    description: 'Read one of your messages.',
    takes: ['filename'],
  }),
  message_archive: defineTool(table.archiveMessage, {
    description: 'Mark one of your messages as handled.',
    takes: ['filename'],
  }),
  message_thread: defineTool(table.messageThread, {
    description: "List the senders and subjects of a message's thread.",
    takes: ['filename'],
  }),
  context_read: defineTool(table.readContext, {
    description: 'Read what you wrote down: the present state, the decisions, or both.',
    takes: ['part'],
  }),
  context_write: defineTool(table.writeContext, {
    description: 'Replace the note on your present state, which outlasts your session.',
    takes: ['text'],
  }),
  context_append: defineTool(table.appendDecision, {
    description: 'Record a decision and its reason, in one line each.',
    takes: ['decision', 'why'],
  }),
};
