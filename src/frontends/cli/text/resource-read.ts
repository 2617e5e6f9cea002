import operation from '../../../operations/mail/resource-read.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';
import { printContent, printFields } from '../print-mail.js';

export default defineCommand(operation, {
  print({ resource: { url, title, tags, relation, body, problem } }) {
    printFields({ url, title, tags: tags.join(', '), relation }, 10);
    if (body !== '') say();
    printContent(body);
    if (problem !== null) warn(problem);
  },
});
