import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { toPrintableJson } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import { appendDecision, readContext, writeContext } from '../../operations/mail/context.js';
import { archiveMessage, listMessages, readMessage } from '../../operations/mail/read.js';
import { replyToMessage, type SendMessageResult, sendMessage } from '../../operations/mail/send.js';
import { messageThread } from '../../operations/mail/thread.js';
import { listAgents } from '../../operations/status/agents.js';
import { status } from '../../operations/status/presence.js';

// Codex gives up on a tool call after a minute.
const LONGEST_WAIT_S = 50;
const MOST_LISTED = 100;

type Answer = { status: string } & object;

const filename = z.string().describe("A message's file name, as message_ls gives it");
const body = z.string().describe('The text');
const subject = z.string().optional().describe('One line');

/** No tool takes a path or a caller's name, runs a command or changes a spec. */
export function addTools(server: McpServer, caller: Site & { as: string }): void {
  const add = <Shape extends z.ZodRawShape>(
    name: string,
    effect: 'reads' | 'writes',
    description: string,
    shape: Shape,
    run: (input: z.infer<z.ZodObject<Shape>>, signal: AbortSignal) => Promise<Answer>,
  ): void => {
    const annotations = { readOnlyHint: effect === 'reads', destructiveHint: false, openWorldHint: false };
    const inputSchema: z.ZodType = z.strictObject(shape);
    server.registerTool(name, { description, inputSchema, annotations }, async (input, { mcpReq }) =>
      toToolResult(await run(input as z.infer<z.ZodObject<Shape>>, mcpReq.signal)),
    );
  };

  add('agents', 'reads', 'List the agents that you can write to, and what each is doing.', {}, () =>
    roster(caller),
  );
  add(
    'status_set',
    'writes',
    'Tell the others whether you can take work. dnd holds your mail notices for 15 minutes.',
    { status: z.enum(SETTABLE_PRESENCES) },
    (input) => status({ ...caller, id: caller.as, set: input.status }),
  );
  add(
    'message_send',
    'writes',
    'Send a message to an agent. Its reply comes to your inbox, so you may end your turn meanwhile.',
    {
      to: z.string().describe("The agent's identity"),
      body,
      subject,
      inReplyTo: filename.optional(),
      tags: z.array(z.string()).optional(),
      waitSeconds: z
        .number()
        .positive()
        .max(LONGEST_WAIT_S)
        .optional()
        .describe('Wait this long for the reply'),
    },
    async ({ waitSeconds, ...draft }, signal) => {
      const wait = waitSeconds === undefined ? {} : { wait: true, timeoutMs: waitSeconds * 1000, signal };
      return withoutTimeout(await sendMessage({ ...draft, ...wait, ...caller }));
    },
  );
  add(
    'message_reply',
    'writes',
    'Answer a message that you got. It stays unread until you archive it.',
    { filename, body, subject },
    (input) => replyToMessage({ ...input, ...caller }),
  );
  add(
    'message_ls',
    'reads',
    `List your unread messages, or the archived ones: ${MOST_LISTED} at a time, oldest first. count is the whole number.`,
    {
      archive: z.boolean().optional(),
      from: z.string().optional(),
      sinceMs: z.number().optional().describe('Only those that were sent, or came, after this ts'),
      after: filename.optional().describe('Go on after this message'),
    },
    async ({ after = '', ...input }) => {
      const result = await listMessages({ ...input, ...caller });
      if (result.status === 'error') return result;
      const rest = result.messages.filter((message) => message.filename > after);
      const messages = rest.slice(0, MOST_LISTED);
      const more = `${rest.length - MOST_LISTED} more follow. Call again with after: ${messages.at(-1)?.filename}`;
      return { ...result, messages, ...(rest.length > MOST_LISTED && { more }) };
    },
  );
  add('message_read', 'reads', 'Read one of your messages.', { filename }, (input) =>
    readMessage({ ...input, ...caller }),
  );
  add('message_archive', 'writes', 'Mark one of your messages as handled.', { filename }, (input) =>
    archiveMessage({ ...input, ...caller }),
  );
  add(
    'message_thread',
    'reads',
    "List the senders and subjects of a message's thread.",
    { filename },
    (input) => messageThread({ ...input, ...caller }),
  );
  add(
    'context_read',
    'reads',
    'Read what you wrote down: the present state, the decisions, or both.',
    { part: z.enum(['now', 'decisions', 'full']).optional() },
    (input) => readContext({ ...input, ...caller }),
  );
  add(
    'context_write',
    'writes',
    'Replace the note on your present state, which outlasts your session.',
    { text: z.string() },
    (input) => writeContext({ ...input, ...caller }),
  );
  add(
    'context_append',
    'writes',
    'Record a decision and its reason, in one line each.',
    { decision: z.string(), why: z.string() },
    (input) => appendDecision({ ...input, ...caller }),
  );
}

function toToolResult(answer: Answer): CallToolResult {
  return { content: [{ type: 'text', text: toPrintableJson(answer) }], isError: answer.status === 'error' };
}

/** A model that saw an error would send the message again. */
function withoutTimeout(result: SendMessageResult): Answer {
  if (result.status !== 'error' || result.code !== 'timeout') return result;
  const { schema, to, filename, path } = result;
  const sent = { schema, status: 'sent', to, filename, path, reply: null };
  return sent;
}

async function roster(caller: Site & { as: string }): Promise<Answer> {
  const result = await listAgents(caller);
  if (result.status === 'error') return result;
  const agents = result.agents.map(
    ({ identity, name, description, status, desiredState, actualState, activity, unread }) => {
      return {
        identity,
        name,
        description,
        status,
        desiredState,
        actualState,
        activity: activity.state,
        unread,
      };
    },
  );
  const answer = { status: result.status, you: caller.as, agents, errors: result.errors };
  return answer;
}
