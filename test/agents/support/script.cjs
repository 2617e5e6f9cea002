// What the pretend model does with a prompt. The mock server and the stand-in both follow it.
//   HOLD <file>     answers once that file exists      FAIL     an API error
//   RUN <command>   calls the shell tool               RECALL   lists the MARK-words of the whole conversation
//   ASK <command>   the same, but needs approval       LONG <n> an answer of n lines
// Anything else is echoed.
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');

exports.longAnswer = (count) =>
  Array.from({ length: count }, (_, index) => `line ${index} of a long answer`).join('\n');

exports.reply = async (prompt, conversation, isCancelled = () => false) => {
  const [, word, rest = ''] = /^(HOLD|FAIL|RUN|ASK|RECALL|LONG)\b ?(.*)$/s.exec(prompt.trim()) ?? [];
  if (word === 'HOLD') while (!fs.existsSync(rest) && !isCancelled()) await delay(20);
  if (word === 'FAIL') return { error: 'the pretend model is down' };
  if (word === 'RUN' || word === 'ASK')
    return { text: 'I will run it.', command: rest, needsApproval: word === 'ASK' };
  if (word === 'RECALL')
    return { text: `recalled [${[...new Set(conversation.match(/MARK-[a-z]+/g))].join(' ')}]` };
  return { text: word === 'LONG' ? exports.longAnswer(Number(rest)) : `echo ${prompt.trim()}` };
};

exports.AFTER_COMMAND = 'The command has run.';
