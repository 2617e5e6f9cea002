// A model server for all the programs. It follows script.cjs, in each of the APIs of apis/.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { chatApi } from './apis/chat.js';
import { refuse } from './apis/errors.js';
import { geminiApi } from './apis/gemini.js';
import { messagesApi } from './apis/messages.js';
import { textOf } from './apis/parts.js';
import { responsesApi } from './apis/responses.js';
import script from './script.cjs';

const APIS = [messagesApi, responsesApi, chatApi, geminiApi];
const TITLE = '{"title":"A title"}';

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
  systemInstruction,
  messages = [],
  input = messages,
}) {
  const orders = input.filter(({ role }) => role === 'developer' || role === 'system');
  const rules = JSON.stringify([system, instructions, systemInstruction, orders]);
  return {
    model,
    effort: (reasoning ?? output)?.effort,
    tools: tools
      .flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool)
      .map(({ name, type }) => name ?? type)
      .sort(),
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
 * `spent` has the tokens of each response that was sent whole, and `requests` an entry for each request.
 */
export async function startModelServer(
  onPrompt,
  onExchange = () => undefined,
  ownReply = undefined,
  choreUsage = undefined,
) {
  const spent = [];
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = request.url.replace(/\?.*/, '');
    const api = APIS.find((api) => api.path.test(path));
    const bytes = await buffer(request).catch(() => undefined);
    if (!api || !bytes) return response.writeHead(404).end();
    const body = { ...api.fromPath?.(path), ...JSON.parse(bytes) };
    const asked = api.read(body);
    // A chore is what a program asks on the side, such as a title.
    const { isChore, notice, prompt, conversation, steps, hasTools } = asked;
    requests.push({ isChore, prompt });
    if (!isChore && prompt !== undefined) onPrompt(prompt);
    const reply = isChore
      ? { text: api.choreAnswer ?? TITLE, usage: choreUsage }
      : (await ownReply?.({ api, body, steps, isCancelled: () => response.destroyed })) ||
        (hasTools && useTools(steps)) ||
        (prompt === undefined
          ? goOn(steps, notice)
          : await script.reply(prompt, conversation, () => response.destroyed, settingsOf(body)));
    if (!isChore) onExchange({ body, prompt, steps, reply });
    if (reply.error) return refuse(response, api.refusal, reply);
    const cost = { ...costOf(spent.length, steps), ...reply.usage };
    if (!reply.isDropped && !response.destroyed)
      spent.push({
        model: body.model,
        isChore,
        inputTokens: cost.input + cost.created,
        cachedInputTokens: cost.cached,
        outputTokens: cost.output,
      });
    const given = [
      { ...reply, cost },
      { ...asked, model: body.model },
    ];
    if (api.whole && !body.stream)
      return response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(api.whole(...given)));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = [...api.events(...given)];
    for (const event of reply.isDropped ? events.slice(0, 1) : events) response.write(api.frame(event));
    if (reply.isDropped) response.write('', () => response.destroy());
    else response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    spent,
    requests,
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
