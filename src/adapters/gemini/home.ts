import { join } from 'node:path';
import type { Environment } from '../../spec/expand.js';
import { homeFolder } from '../program-files.js';

/** Its variable stands for the user's home, and not for its own folder there. */
export function homeOf(environment: Environment): string {
  return join(environment.get('GEMINI_CLI_HOME') || homeFolder(environment), '.gemini');
}
