// Anthropic's Messages API, as Claude Code uses it.
import { anthropicRefusal } from './errors.js';
import { namedEvent, newId, textOf } from './parts.js';
import { choiceOf } from './tools.js';

/** What Claude Code itself adds to a user's turn. */
const isAside = (text = '') => text.startsWith('<system-reminder>') || text === 'Tool loaded.';

const asking = (question) => ({
  name: 'AskUserQuestion',
  input: { questions: [{ ...choiceOf(question), multiSelect: false }] },
});

export const messagesApi = {
  path: /^\/v1\/messages$/,
  frame: namedEvent,
  refusal: anthropicRefusal,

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

  *events(
    { text, command, tool, question, own = question && asking(question), isShort, times = 1, cost },
    { model, mustSearch },
  ) {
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
