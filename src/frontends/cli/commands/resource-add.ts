import { addResource } from '../../../operations/mail/links.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { actorOptions, readInput } from '../mail-flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Keep a link, such as to a pull request, in your own seat',
  operands: ['<URL>'],
  flags: {
    ...AS_FLAG,
    title: { value: 'TEXT', describe: 'One line' },
    tag: { value: 'A,B', repeats: true, describe: 'Its tags' },
    relation: { value: 'TEXT', describe: 'What it is to you' },
    'body-stdin': { describe: 'Read a note on it from standard input' },
  },

  run: async (args) =>
    addResource({
      ...actorOptions(args),
      url: args.subject,
      title: args.text('title'),
      tags: args.list('tag'),
      relation: args.text('relation'),
      body: args.has('body-stdin') ? await readInput() : '',
    }),

  print: ({ filename }) => say(filename),
});
