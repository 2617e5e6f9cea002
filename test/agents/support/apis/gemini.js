// Google's Gemini API, as Gemini CLI uses it.
import { googleRefusal } from './errors.js';
import { bareEvent, newId, thoughtOf, wholeInput } from './parts.js';
import { callsOf, hasTenureTools } from './tools.js';

/** What Gemini CLI itself adds to a user's turn. */
const ASIDE = /^\s*(<(session_context|hook_context)>|System: )/;
/** The parts from the first of these to the second hold the files that the prompt names. */
const [FILES_BEGIN, FILES_END] = ['--- Content from referenced files ---', '--- End of content ---'];

export function stepsOf({ role, parts }) {
  if (role !== 'user') return [];
  let isInFiles = false;
  return parts.flatMap(({ text = '', functionResponse }) => {
    const { response } = functionResponse ?? {};
    if (response) return { result: response.output ?? response.error ?? JSON.stringify(response) };
    const isFile = isInFiles || text.trim() === FILES_BEGIN;
    isInFiles = isFile && text.trim() !== FILES_END;
    return text === '' || isFile || ASIDE.test(text) ? [] : { prompt: text };
  });
}

const candidate = (parts, more) => ({
  candidates: [{ index: 0, content: { role: 'model', parts }, ...more }],
});

function endOf(reply, { tools }, parts) {
  const { cost, isShort } = reply;
  const calls = callsOf(reply, tools).map(({ name, input }) => ({ functionCall: { name, args: input } }));
  return {
    ...candidate([...parts, ...calls], { finishReason: isShort ? 'MAX_TOKENS' : 'STOP' }),
    // Here the thoughts are no part of the output's count.
    usageMetadata: {
      promptTokenCount: wholeInput(cost),
      cachedContentTokenCount: cost.cached,
      candidatesTokenCount: cost.output - thoughtOf(cost),
      thoughtsTokenCount: thoughtOf(cost),
      totalTokenCount: wholeInput(cost) + cost.output,
    },
  };
}

export const geminiApi = {
  path: /^\/v1beta\/models\/[^:]+:(streamG|g)enerateContent$/,
  frame: bareEvent,
  refusal: googleRefusal,
  // Who speaks next, and whether the model goes in circles.
  choreAnswer:
    '{"title":"A title","next_speaker":"user","reasoning":"none","unproductive_state_confidence":0}',

  fromPath: (path) => ({ model: /models\/([^:]+)/.exec(path)[1], stream: path.includes(':stream') }),

  read({ contents, tools: offered = [] }) {
    const tools = offered
      .flatMap(({ functionDeclarations = [] }) => functionDeclarations)
      .map(({ name, parametersJsonSchema: schema }) => ({ name, schema }));
    const sinceAnswer = contents.slice(contents.findLastIndex(({ role }) => role === 'model') + 1);
    return {
      isChore: tools.length === 0,
      prompt: sinceAnswer.flatMap(stepsOf).at(-1)?.prompt,
      conversation: JSON.stringify(contents),
      steps: contents.flatMap(stepsOf),
      tools,
      hasTools: hasTenureTools(tools),
    };
  },

  whole: (reply, asked) => ({
    modelVersion: asked.model,
    responseId: newId('response'),
    ...endOf(reply, asked, [{ text: reply.text }]),
  }),

  *events(reply, asked) {
    const head = { modelVersion: asked.model, responseId: newId('response') };
    yield { ...head, ...candidate([{ text: reply.text ?? '' }]) };
    yield { ...head, ...endOf(reply, asked, [{ text: '' }]) };
  },
};
