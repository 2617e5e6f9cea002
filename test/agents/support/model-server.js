// A model server for both programs: Anthropic's Messages API and OpenAI's Responses API, as event streams.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import script from './script.cjs';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const TITLE = { text: '{"title":"A title"}' };

const messagesApi = {
  read({ messages, tools }) {
    const content = messages.findLast(({ role }) => role === 'user').content;
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    const prompt = blocks.findLast(
      ({ type, text }) => type === 'text' && !text.startsWith('<system-reminder>'),
    )?.text;
    return { isChore: !tools?.length, prompt, conversation: JSON.stringify(messages) };
  },

  *events({ text, command }, { model }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    yield {
      type: 'message_start',
      message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
    };
    const blocks = [
      [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ],
    ];
    if (command !== undefined)
      blocks.push([
        { type: 'tool_use', id: newId('toolu'), name: 'Bash', input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify({ command, description: 'Run it' }) },
      ]);
    for (const [index, [block, delta]] of blocks.entries()) {
      yield { type: 'content_block_start', index, content_block: block };
      yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    yield {
      type: 'message_delta',
      delta: { stop_reason: command === undefined ? 'end_turn' : 'tool_use' },
      usage,
    };
    yield { type: 'message_stop' };
  },
};

const responsesApi = {
  read({ input, text }) {
    const last = input.findLast(({ role, type }) => role === 'user' || type?.endsWith('_output'));
    const prompt = last.role === 'user' ? last.content.map((part) => part.text).join('') : undefined;
    return { isChore: text?.format !== undefined, prompt, conversation: JSON.stringify(input) };
  },

  *events({ text, command, needsApproval }) {
    const id = newId('resp');
    const item = {
      type: 'message',
      role: 'assistant',
      id: newId('msg'),
      content: [{ type: 'output_text', text }],
    };
    yield { type: 'response.created', response: { id } };
    yield { type: 'response.output_item.done', item };
    if (command !== undefined) {
      const approval = needsApproval && { sandbox_permissions: 'require_escalated', justification: 'May I?' };
      const call = { cmd: command, yield_time_ms: 30_000, ...approval };
      yield {
        type: 'response.output_item.done',
        item: {
          type: 'function_call',
          call_id: newId('call'),
          name: 'exec_command',
          arguments: JSON.stringify(call),
        },
      };
    }
    yield {
      type: 'response.completed',
      response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } },
    };
  },
};

/** Listens on loopback. `onPrompt` hears each prompt that reaches the model. */
export async function startModelServer(onPrompt) {
  const server = createServer(async (request, response) => {
    const api = { '/v1/messages': messagesApi, '/v1/responses': responsesApi }[
      request.url.replace(/\?.*/, '')
    ];
    const bytes = await buffer(request).catch(() => undefined);
    if (!api || !bytes) return response.writeHead(404).end();
    const body = JSON.parse(bytes);
    // Both programs ask for a title on the side.
    const { isChore, prompt, conversation } = api.read(body);
    if (!isChore && prompt !== undefined) onPrompt(prompt);
    const reply = isChore
      ? TITLE
      : prompt === undefined
        ? { text: script.AFTER_COMMAND }
        : await script.reply(prompt, conversation, () => response.destroyed);
    if (reply.error) {
      const error = { type: 'invalid_request_error', message: reply.error };
      return response
        .writeHead(400, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of api.events(reply, body))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
