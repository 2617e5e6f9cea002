// A model server for both programs: Anthropic's Messages API and OpenAI's Responses API, as event streams.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { refuse } from './model-errors.js';
import script from './script.cjs';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const TITLE = { text: '{"title":"A title"}' };

/** What Claude Code itself adds to a user's turn. */
const isAside = (text = '') => text.startsWith('<system-reminder>') || text === 'Tool loaded.';
const textOf = (content = '') =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('');

const messagesApi = {
  read({ messages, tools }) {
    const content = messages.findLast(({ role }) => role === 'user').content;
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    const prompt = blocks.findLast(({ type, text }) => type === 'text' && !isAside(text))?.text;
    const steps = messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => (typeof content === 'string' ? { type: 'text', text: content } : content))
      .filter(({ text, tool_use_id: id }) => !isAside(text) && !id?.startsWith('toolu_search'))
      .map(({ type, text, content }) => (type === 'text' ? { prompt: text } : { result: content }));
    const conversation = JSON.stringify(messages);
    // A turn may begin while the server is still connecting. A search waits for it.
    const mustSearch = !tools?.some(({ name }) => name.startsWith('mcp__tenure__'));
    const hasTools = !mustSearch || /still connecting[^"]*\\ntenure/.test(conversation);
    const notice = textOf(blocks);
    return { isChore: !tools?.length, notice, prompt, conversation, steps, hasTools, mustSearch };
  },

  *events({ text, command, tool, own, isShort, mustSearch, times = 1, cost }, { model }) {
    const usage = {
      input_tokens: cost.input,
      cache_creation_input_tokens: cost.created,
      cache_read_input_tokens: cost.cached,
      output_tokens: 1,
    };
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
    const [name, input] = tool
      ? mustSearch
        ? ['ToolSearch', { query: 'tenure', max_results: 20 }]
        : [`mcp__tenure__${tool.name}`, tool.input]
      : own
        ? [own.name, own.input]
        : ['Bash', command !== undefined && { command, description: 'Run it' }];
    for (let made = 0; input && made < times; made += 1)
      blocks.push([
        { type: 'tool_use', id: newId(name === 'ToolSearch' ? 'toolu_search' : 'toolu'), name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      ]);
    for (const [index, [block, delta]] of blocks.entries()) {
      yield { type: 'content_block_start', index, content_block: block };
      yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    yield {
      type: 'message_delta',
      delta: { stop_reason: input ? 'tool_use' : isShort ? 'max_tokens' : 'end_turn' },
      usage: { output_tokens: cost.output },
    };
    yield { type: 'message_stop' };
  },
};

/** One of Codex's subagents gets its task as a message from its parent. */
function taskAsPrompt(item) {
  const [heading, task] = item.type === 'agent_message' ? item.content : [];
  return heading?.text.includes('NEW_TASK')
    ? { role: 'user', content: [{ text: task.encrypted_content }] }
    : item;
}

const responsesApi = {
  read({ input: items, text, tools }) {
    const input = items.map(taskAsPrompt);
    const last = input.findLast(({ role, type }) => role === 'user' || type?.endsWith('_output'));
    const prompt = last.role === 'user' ? last.content.map((part) => part.text).join('') : undefined;
    const steps = input.flatMap(({ role, content, type, output }) =>
      role === 'user'
        ? { prompt: textOf(content) }
        : type?.endsWith('_call_output')
          ? { result: output }
          : [],
    );
    const hasTools = JSON.stringify([tools, input]).includes('mcp__tenure');
    return {
      isChore: text?.format !== undefined,
      prompt,
      conversation: JSON.stringify(input),
      steps,
      hasTools,
    };
  },

  *events({ text, command, needsApproval, tool, own, code, times = 1, cost }) {
    const id = newId('resp');
    const item = {
      type: 'message',
      role: 'assistant',
      id: newId('msg'),
      content: [{ type: 'output_text', text }],
    };
    yield { type: 'response.created', response: { id } };
    yield { type: 'response.output_item.done', item };
    if (code !== undefined)
      yield {
        type: 'response.output_item.done',
        item: { type: 'custom_tool_call', call_id: newId('call'), name: 'exec', input: code },
      };
    for (let made = 0; command !== undefined && made < times; made += 1) {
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
    if (tool ?? own) {
      const [name, namespace] = tool ? [tool.name, 'mcp__tenure'] : own.name.split('.').reverse();
      const call = { namespace, name, arguments: JSON.stringify((tool ?? own).input) };
      yield {
        type: 'response.output_item.done',
        item: { type: 'function_call', call_id: newId('call'), ...call },
      };
    }
    const input = cost.input + cost.created + cost.cached;
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cost.cached, cache_write_tokens: cost.created },
      output_tokens: cost.output,
      output_tokens_details: { reasoning_tokens: Math.floor(cost.output / 3) },
      total_tokens: input + cost.output,
    };
    yield { type: 'response.completed', response: { id, usage } };
  },
};

/** Each program puts words of its own round a tool's result. */
function useTools(steps) {
  const at = steps.findLastIndex((step) => 'prompt' in step);
  const results = steps.slice(at + 1).map(({ result }) => {
    const [json] = /\{"(schema|status)".*\}/.exec(textOf(result)) ?? [];
    return json ? JSON.parse(json) : { failure: textOf(result) };
  });
  return script.useTools(steps[at].prompt, results);
}

function goOn(steps, notice = '') {
  const at = steps.findLastIndex((step) => 'prompt' in step);
  const results = steps.slice(at + 1).map(({ result }) => textOf(result));
  return script.goOn(steps[at]?.prompt ?? '', results, notice);
}

/** What a program's arguments decide of a request. Instructions are told by their RULE-words. */
function settingsOf({
  model,
  reasoning,
  output_config: output,
  tools = [],
  system,
  instructions,
  input = [],
}) {
  const rules = JSON.stringify([system, instructions, input.filter(({ role }) => role === 'developer')]);
  return {
    model,
    effort: (reasoning ?? output)?.effort,
    tools: tools.map(({ name, type }) => name ?? type).sort(),
    rules: [...new Set(rules.match(/RULE-[a-z]+/g))],
  };
}

/** Each response has other figures, so that one that is missed cannot cancel one that is counted twice. */
function costOf(count, steps) {
  const asked = /^SPEND (\d+) /.exec(steps.findLast((step) => 'prompt' in step)?.prompt.trim() ?? '')?.[1];
  if (asked) return { input: Number(asked) - 1, created: 0, cached: 500, output: 1 };
  const vary = (step, range) => (count * step) % range;
  return {
    input: 11 + vary(7, 31),
    created: 3 + vary(5, 17),
    cached: 101 + vary(37, 211),
    output: 5 + vary(3, 23),
  };
}

/**
 * Listens on loopback. `onPrompt` hears each prompt that reaches the model. `ownReply` takes the script's place.
 * `spent` has the tokens of each response that was sent whole.
 */
export async function startModelServer(
  onPrompt,
  onExchange = () => undefined,
  ownReply = undefined,
  titleUsage = undefined,
) {
  const spent = [];
  const server = createServer(async (request, response) => {
    const api = { '/v1/messages': messagesApi, '/v1/responses': responsesApi }[
      request.url.replace(/\?.*/, '')
    ];
    const bytes = await buffer(request).catch(() => undefined);
    if (!api || !bytes) return response.writeHead(404).end();
    const body = JSON.parse(bytes);
    // Both programs ask for a title on the side.
    const { isChore, notice, prompt, conversation, steps, hasTools, mustSearch } = api.read(body);
    if (!isChore && prompt !== undefined) onPrompt(prompt);
    const reply = isChore
      ? { ...TITLE, usage: titleUsage }
      : (await ownReply?.({ body, steps, isCancelled: () => response.destroyed })) ||
        (hasTools && useTools(steps)) ||
        (prompt === undefined
          ? goOn(steps, notice)
          : await script.reply(prompt, conversation, () => response.destroyed, settingsOf(body)));
    if (!isChore) onExchange({ body, prompt, steps, reply });
    if (reply.error) return refuse(response, body, reply);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const cost = { ...costOf(spent.length, steps), ...reply.usage };
    if (!reply.isDropped && !response.destroyed)
      spent.push({
        model: body.model,
        isChore,
        inputTokens: cost.input + cost.created,
        cachedInputTokens: cost.cached,
        outputTokens: cost.output,
      });
    const events = [...api.events({ ...reply, mustSearch, cost }, body)];
    for (const event of reply.isDropped ? events.slice(0, 1) : events)
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    if (reply.isDropped) response.write('', () => response.destroy());
    else response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    spent,
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
