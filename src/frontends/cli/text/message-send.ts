import operation from '../../../operations/mail/message-send.js';
import { defineCommand } from '../command.js';
import { MESSAGE, prepareDraft } from '../mail-input.js';
import { printSent } from '../print-mail.js';

export default defineCommand(operation, {
  flags: { message: MESSAGE },
  prepare: prepareDraft,

  print: printSent,
});
