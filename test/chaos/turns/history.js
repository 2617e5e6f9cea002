// Reads the conversation out of a request to either API, as a list of {from, text}.

/** `from` is `user`, `model`, `tool`, or `program` for what a program adds in the user's name. */
export function historyOf({ messages, input }) {
  return messages ? messages.flatMap(fromMessage) : input.flatMap(fromItem);
}

const textOf = (content) =>
  typeof content === 'string' ? content : content.map((part) => part.text ?? JSON.stringify(part)).join('');

function fromUser(text) {
  const isAdded = /^<(system-reminder|task-notification|environment_context|turn_aborted)>/.test(text);
  return { from: isAdded ? 'program' : 'user', text };
}

function fromMessage({ role, content }) {
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  return blocks.flatMap(({ type, text, content: result }) => {
    if (type === 'tool_result') return { from: 'tool', text: textOf(result ?? '') };
    if (type !== 'text') return [];
    if (role === 'user') return fromUser(text);
    return { from: role === 'assistant' ? 'model' : 'program', text };
  });
}

function fromItem({ type, role, content, output }) {
  if (type?.endsWith('_output')) return { from: 'tool', text: textOf(output ?? '') };
  if (!content || role === 'developer') return [];
  if (role === 'user') return fromUser(textOf(content));
  return { from: role === 'assistant' ? 'model' : 'program', text: textOf(content) };
}
