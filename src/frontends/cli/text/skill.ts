import operation from '../../../operations/teams/skill.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ text }) {
    for (const line of text.trimEnd().split('\n')) say(line);
  },
});
