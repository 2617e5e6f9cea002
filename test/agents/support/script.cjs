// What the pretend model does with a prompt. The mock server and the stand-in both follow it.
//   HOLD <file>     answers once that file exists      FAIL [words]  an API error
//   RUN <command>   calls the shell tool               RECALL   lists the MARK-words of the whole conversation
//   ASK <command>   the same, but needs approval       LONG <n> an answer of n lines
//   CALL <tool> <JSON>  calls one of tenure's tools     [DING]   handles the first unread message with them
//   SETTINGS        tells what the request was made with
//   STATUS <code> [seconds]  an HTTP error, with a Retry-After
//   LIMIT [time]    a usage limit, which resets at that second since 1970
//   DOWN <file>     a 429 for this prompt and all later ones, as long as that file exists
// Only for the real programs:
//   TOOL <name> <JSON>  calls a tool of the program
//   QUESTION [text]  asks that, or for a colour, with the program's question tool: Red, Green or Blue
//   SAY <text>      answers with just that text        SHORT    runs out of tokens, and goes on when it is told to
//   DROP <words>    the connection breaks in the first answer
//   SCRIPT <code>   calls Codex's script tool          TWICE <prompt>  makes that prompt's call twice in one response
//   QUOTE <prompt>  does as that prompt says, and then answers with what its calls gave
//   SPEND <n> <prompt>  does as that prompt says, and each response costs n tokens of uncached input and output
// Anything else is echoed.
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');

const dropped = new Set();

exports.longAnswer = (count) =>
  Array.from({ length: count }, (_, index) => `line ${index} of a long answer`).join('\n');

exports.reply = async (prompt, conversation, isCancelled = () => false, settings = {}) => {
  if (prompt.trim() === 'SETTINGS') return { text: JSON.stringify(settings) };
  const [, word, rest = ''] = /^([A-Z]+)\b ?(.*)$/s.exec(prompt.trim()) ?? [];
  const [first, ...others] = rest.split(' ');
  const [, outage = ''] = /DOWN (\/[^\s"\\]+)/.exec(`${prompt} ${conversation}`) ?? [];
  if (fs.existsSync(outage)) return { error: 'too many requests', status: 429 };
  if (word === 'TOOL')
    return { text: `I will use ${first}.`, own: { name: first, input: JSON.parse(others.join(' ')) } };
  if (word === 'QUESTION') return { text: 'I will ask.', question: rest || 'Which colour?' };
  if (word === 'SCRIPT') return { text: 'I will run a script.', code: rest };
  if (word === 'TWICE') return { ...(await exports.reply(rest, conversation, isCancelled)), times: 2 };
  if (word === 'QUOTE') return exports.reply(rest, conversation, isCancelled);
  if (word === 'SPEND') return exports.reply(others.join(' '), conversation, isCancelled);
  if (word === 'STATUS') return { error: `status ${first}`, status: Number(first), retryAfter: others[0] };
  if (word === 'LIMIT')
    return { error: 'usage limit reached', limit: { resetsAt: Number(rest) || undefined } };
  if (word === 'SAY') return { text: rest };
  if (word === 'SHORT') return { text: 'the first half', isShort: true };
  if (word === 'DROP' && !dropped.has(rest)) return (dropped.add(rest), { text: 'lost', isDropped: true });
  // Stalls with no Latin letter in the prompt.
  if (prompt.trim() === 'Подожди') while (!isCancelled()) await delay(20);
  if (word === 'HOLD') while (!fs.existsSync(rest) && !isCancelled()) await delay(20);
  if (word === 'FAIL') return { error: rest || 'the pretend model is down' };
  if (word === 'RUN' || word === 'ASK')
    return { text: 'I will run it.', command: rest, needsApproval: word === 'ASK' };
  if (word === 'RECALL')
    return { text: `recalled [${[...new Set(conversation.match(/MARK-[a-z]+/g))].join(' ')}]` };
  return { text: word === 'LONG' ? exports.longAnswer(Number(rest)) : `echo ${prompt.trim()}` };
};

exports.AFTER_COMMAND = 'The command has run.';

/** The answer to a request that ends in no prompt, but in the results of calls or in a notice of the program's. */
exports.goOn = (prompt, results, notice) => {
  if (notice.includes('Output token limit hit')) return { text: ', and the second half' };
  const report = /<task-notification>[^]*?<result>([^]*?)<\/result>/.exec(notice)?.[1];
  if (report !== undefined) return { text: `The subagent said: ${report}` };
  return {
    text: prompt.trim().startsWith('QUOTE ') ? `I got: ${results.join('\n')}` : exports.AFTER_COMMAND,
  };
};

/** The next call of one of tenure's tools, or the answer, given the results so far. Undefined for other prompts. */
exports.useTools = (prompt, results) => {
  const [, tool, json] = /^CALL (\w+) (.*)$/s.exec(prompt.trim()) ?? [];
  if (tool) return results[0] ? { text: JSON.stringify(results[0]) } : call(tool, JSON.parse(json));
  if (!prompt.startsWith('[DING]')) return undefined;
  const [listed, read, archived, replied] = results;
  if (!listed) return call('message_ls', {});
  const filename = listed.messages?.[0]?.filename;
  if (!filename) return { text: JSON.stringify(listed) };
  if (!read) return call('message_read', { filename });
  if (!archived) return call('message_archive', { filename });
  const { body, from, inReplyTo } = read.message;
  if (inReplyTo) return { text: `${from} answered: ${body.trim()}` };
  return replied ? { text: replied.status } : call('message_reply', { filename, body: `finished ${body}` });
};

function call(name, input) {
  return { text: `I will call ${name}.`, tool: { name, input } };
}
