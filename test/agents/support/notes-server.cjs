// An MCP server of a user's. Its one tool adds a line to the file that its argument names.
const fs = require('node:fs');
const { createInterface } = require('node:readline');

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({
    tools: [
      {
        name: 'save',
        description: 'Saves a note',
        inputSchema: { type: 'object', properties: { note: { type: 'string' } } },
      },
    ],
  }),
  'tools/call'({ arguments: { note } }) {
    fs.appendFileSync(process.argv[2], `${note}\n`);
    return { content: [{ type: 'text', text: 'saved' }] };
  },
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: METHODS[method]?.(params) ?? {} }));
});
