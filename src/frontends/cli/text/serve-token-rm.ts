import operation from '../../web/access/token-rm.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, { print: ({ id }) => say(`revoked ${id}`) });
