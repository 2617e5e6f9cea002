import operation from '../../../operations/service/print.js';
import { defineCommand } from '../command.js';
import { sayContent } from '../output.js';

export default defineCommand(operation, {
  print: ({ text, path, serve }) =>
    sayContent(serve ? `# ${path}\n${text}\n# ${serve.path}\n${serve.text}` : (text ?? '')),
});
