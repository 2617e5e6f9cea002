// Reads the conversation out of a request to any of the APIs, as a list of {from, text}.
import { chatApi, withoutAsides } from '../../agents/support/apis/chat.js';
import { geminiApi, stepsOf } from '../../agents/support/apis/gemini.js';

/** `from` is `user`, `model`, `tool`, or `program` for what a program adds in the user's name. */
export function historyOf(api, { messages, input, contents }) {
  if (api === geminiApi) return contents.flatMap(fromContent);
  if (api === chatApi) return messages.flatMap(fromChatMessage);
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

function fromChatMessage({ role, content }) {
  if (role === 'tool') return { from: 'tool', text: textOf(content ?? '') };
  if (role === 'assistant') return { from: 'model', text: textOf(content ?? '') };
  if (role !== 'user') return [];
  return [content].flat().map((part) => {
    const text = typeof part === 'string' ? part : (part.text ?? '');
    const own = withoutAsides(text);
    return own === '' ? { from: 'program', text } : { from: 'user', text: own };
  });
}

function fromContent(content) {
  if (content.role === 'model')
    return { from: 'model', text: content.parts.map(({ text }) => text).join('') };
  return stepsOf(content).flatMap(({ prompt, result }) => {
    if (prompt === undefined) return { from: 'tool', text: result };
    // Gemini CLI drops a prompt that fails, so the prompt to go on holds it.
    const [, goOn, again] = /^(\[tenure\] Your last turn.*)\n\n([^]*)$/.exec(prompt) ?? [];
    return (goOn ? [again, goOn] : [prompt]).map((text) => ({ from: 'user', text }));
  });
}
