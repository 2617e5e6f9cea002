import operation from '../../web/access/token-ls.js';
import { defineCommand } from '../command.js';
import { ageOf } from '../format.js';
import { printTable, say } from '../output.js';

export default defineCommand(operation, {
  print({ tokens }) {
    if (tokens.length === 0) return say('no tokens');
    printTable(
      ['ID', 'KIND', 'MAY', 'AGE', 'NAME'],
      tokens.map(({ id, kind, isReadOnly, createdAt, name, isElsewhere }) => [
        ...[id, kind, isReadOnly ? 'read' : 'write'],
        ...[ageOf(createdAt), isElsewhere ? `${name} (for another Nomad address)` : name],
      ]),
    );
  },
});
