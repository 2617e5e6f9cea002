import fs from 'node:fs';
import { cachedFolder, npm } from '../test/support/downloads.js';

const PINNED = { '@anthropic-ai/claude-code': '2.1.358', '@openai/codex': '0.177.3' };

/** Installs Claude Code and Codex once, and gives the folder of the two commands. */
export function installAgents() {
  const installed = cachedFolder(`agents-${Object.values(PINNED).join('-')}`, (folder) => {
    // Claude Code's install script puts its binary in place.
    const allowScripts = Object.fromEntries(Object.keys(PINNED).map((name) => [name, true]));
    fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ dependencies: PINNED, allowScripts }));
    npm(folder, 'install');
  });
  return `${installed}/node_modules/.bin`;
}
