// Turns a reply of the script into calls of the tools that a request offers, each of which is `{ name, schema }`.

const SHELL = /^(bash|run_shell_command)$/;
const QUESTION = /^(question|ask_user|ask_user_question)$/;
const COLOURS = ['Red', 'Green', 'Blue'];

/** Each program joins the server's name to the tool's in a way of its own. */
const isTenures = ({ name }) => /(^|_)tenure[-_]/.test(name);

export const hasTenureTools = (tools) => tools.some(isTenures);

export const choiceOf = (question) => ({
  question,
  header: 'Colour',
  options: COLOURS.map((label) => ({ label, description: 'A colour' })),
});

/** Those of `fields` that the schema has. Some programs refuse any other. */
const known = (schema, fields) =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => name in (schema?.properties ?? {})));

function shellInput({ schema }, command) {
  return { command, ...known(schema, { description: 'Run it', is_background: false, initial_wait: 600 }) };
}

function questionInput({ schema }, question) {
  const { questions, requestedSchema } = schema?.properties ?? {};
  if (questions)
    return {
      questions: [
        { ...choiceOf(question), ...known(questions.items, { type: 'choice', multiSelect: false }) },
      ],
    };
  return requestedSchema
    ? { message: question, requestedSchema: { properties: { colour: { type: 'string', enum: COLOURS } } } }
    : { question, choices: COLOURS };
}

/** A tool that is not offered is called all the same, so that the program's refusal shows in the test. */
function callOf({ command, question, tool, own }, tools) {
  const offered = (pattern, name) => tools.find((each) => pattern.test(each.name)) ?? { name };
  if (own) return own;
  if (tool) return { ...tool, name: offered(new RegExp(`tenure[-_]+${tool.name}$`), tool.name).name };
  if (question !== undefined) {
    const asking = offered(QUESTION, 'question');
    return { name: asking.name, input: questionInput(asking, question) };
  }
  const shell = offered(SHELL, 'bash');
  return command === undefined ? undefined : { name: shell.name, input: shellInput(shell, command) };
}

export function callsOf(reply, tools) {
  const call = callOf(reply, tools);
  return call ? Array(reply.times ?? 1).fill(call) : [];
}
