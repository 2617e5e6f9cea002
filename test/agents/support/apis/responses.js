// OpenAI's Responses API, as Codex uses it.
import { openAiRefusal } from './errors.js';
import { namedEvent, newId, textOf } from './parts.js';
import { choiceOf } from './tools.js';

/** Codex takes it only in plan mode. */
const asking = (question) => ({
  name: 'request_user_input',
  input: { questions: [{ ...choiceOf(question), id: 'colour' }] },
});

/** One of Codex's subagents gets its task as a message from its parent. */
function taskAsPrompt(item) {
  const [heading, task] = item.type === 'agent_message' ? item.content : [];
  return heading?.text.includes('NEW_TASK')
    ? { role: 'user', content: [{ text: task.encrypted_content }] }
    : item;
}

export const responsesApi = {
  path: /^\/v1\/responses$/,
  frame: namedEvent,
  refusal: openAiRefusal,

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

  *events({
    text,
    command,
    needsApproval,
    tool,
    question,
    own = question && asking(question),
    code,
    times = 1,
    cost,
  }) {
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
