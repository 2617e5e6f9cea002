import { readResource } from '../../../operations/mail/links.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { fileOptions, NAME_OPERANDS } from '../mail-flags.js';
import { say, warn } from '../output.js';
import { printContent, printFields } from '../print-mail.js';

export default defineCommand({
  summary: 'Print a link',
  operands: NAME_OPERANDS,
  flags: AS_FLAG,

  run: (args) => readResource(fileOptions(args)),

  print({ resource: { url, title, tags, relation, body, problem } }) {
    printFields({ url, title, tags: tags.join(', '), relation }, 10);
    if (body !== '') say();
    printContent(body);
    if (problem !== null) warn(problem);
  },
});
