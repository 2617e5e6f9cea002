// OpenAI's Chat Completions, as Pi, OpenCode, Copilot CLI and Qwen Code use it.
import { openAiRefusal } from './errors.js';
import { bareEvent, newId, textOf, thoughtOf, wholeInput } from './parts.js';
import { callsOf, hasTenureTools } from './tools.js';

/** What the programs themselves put round a prompt. */
const ASIDES =
  /<(system[-_]reminder|reminder|current_datetime|system_notification|tagged_files|mode_changed_notice)>[^]*?<\/\1>|\[\[PLAN\]\] /g;

export const withoutAsides = (text) => text.replace(ASIDES, '').trim();

function stepOf({ role, content }) {
  if (role === 'tool') return { result: content ?? '' };
  const prompt = role === 'user' ? withoutAsides(textOf(content)) : '';
  return prompt === '' ? [] : { prompt };
}

function completionOf(reply, { model, tools }) {
  const { text, cost, isShort } = reply;
  const calls = callsOf(reply, tools).map(({ name, input }, index) => ({
    index,
    id: newId('call'),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  return {
    head: { id: newId('chatcmpl'), created: Math.floor(Date.now() / 1000), model },
    message: { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: calls }) },
    reason: calls.length > 0 ? 'tool_calls' : isShort ? 'length' : 'stop',
    usage: {
      prompt_tokens: wholeInput(cost),
      prompt_tokens_details: { cached_tokens: cost.cached },
      completion_tokens: cost.output,
      completion_tokens_details: { reasoning_tokens: thoughtOf(cost) },
      total_tokens: wholeInput(cost) + cost.output,
    },
  };
}

export const chatApi = {
  path: /^\/v1\/chat\/completions$/,
  frame: bareEvent,
  refusal: openAiRefusal,

  read({ messages, tools: offered = [] }) {
    const tools = offered.map((tool) => ({ name: tool[tool.type].name, schema: tool.function?.parameters }));
    const steps = messages.flatMap(stepOf);
    const last = messages.at(-1);
    // A notice that follows an answer is no second copy of the prompt before it.
    const sinceAnswer = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    return {
      isChore: tools.length === 0,
      prompt: sinceAnswer.flatMap(stepOf).at(-1)?.prompt,
      notice: textOf(last.content),
      conversation: JSON.stringify(messages),
      steps,
      tools,
      hasTools: hasTenureTools(tools),
    };
  },

  whole(reply, asked) {
    const { head, message, reason, usage } = completionOf(reply, asked);
    return {
      ...head,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason: reason }],
      usage,
    };
  },

  *events(reply, asked) {
    const { head, message, reason, usage } = completionOf(reply, asked);
    const chunk = (choices, more) => ({ ...head, object: 'chat.completion.chunk', choices, ...more });
    const { tool_calls: calls, ...words } = message;
    yield chunk([{ index: 0, delta: words, finish_reason: null }]);
    if (calls) yield chunk([{ index: 0, delta: { tool_calls: calls }, finish_reason: null }]);
    yield chunk([{ index: 0, delta: {}, finish_reason: reason }]);
    yield chunk([], { usage });
    yield '[DONE]';
  },
};
