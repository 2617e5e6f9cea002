import operation from '../../../operations/work/new/trust.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ path, templates }) {
    say(`approved ${path}${templates.length > 0 ? `, with the templates ${templates.join(', ')}` : ''}`);
  },
});
