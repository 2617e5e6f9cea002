// A user's extension for Pi: it confirms commands, and gives the model a way to ask.
export default function asking(pi) {
  pi.on('tool_call', async ({ toolName, input }, { ui, signal }) => {
    if (toolName !== 'bash' || input.command.startsWith('sh ')) return undefined;
    const isAllowed = await ui.confirm('Run this?', input.command, { signal });
    return isAllowed ? undefined : { block: true, reason: 'The user said no.' };
  });
  pi.registerTool({
    name: 'question',
    label: 'Question',
    description: 'Asks the user to choose, or to write an answer',
    parameters: {
      type: 'object',
      properties: { question: { type: 'string' }, choices: { type: 'array', items: { type: 'string' } } },
      required: ['question', 'choices'],
    },
    async execute(_id, { question, choices }, signal, _update, { ui }) {
      const choice = await ui.select(question, [...choices, 'Other'], { signal });
      const answer = choice === 'Other' ? await ui.input(question, '', { signal }) : choice;
      return { content: [{ type: 'text', text: answer ?? 'No answer.' }], details: {} };
    },
  });
}
