import fs from 'node:fs';
import { join } from 'node:path';
import { errorOf, ifPresent } from '../../base/errors.js';
import { watchFolder } from '../../platform/watches.js';
import { log } from './log.js';

/**
 * Moves the task's token from its file, which agents could read, into memory. Nomad writes the file again whenever its
 * client or the task restarts. Gives the function that returns the latest token.
 */
export function takeToken(secretsFolder: string): () => string | undefined {
  const path = join(secretsFolder, 'nomad_token');
  let token: string | undefined;
  const take = (): string | undefined => {
    const written = ifPresent(() => fs.readFileSync(path, 'utf8').trim());
    // An empty one is still being written.
    if (written) {
      token = written;
      fs.rmSync(path, { force: true });
    }
    return token;
  };
  const report = (error: Error | undefined): void =>
    error && log(`the token's file is removed only at the next request: ${error.message}`);
  watchFolder(secretsFolder, () => report(errorOf(take)), report);
  take();
  return take;
}
