import fs from 'node:fs';
import { cachedFolder, npm } from '../support/downloads.js';

const PINNED = { '@anthropic-ai/claude-code': '2.1.358', '@openai/codex': '0.177.3' };
// Pi needs a later Node than tenure does.
const PINNED_PI = { '@earendil-works/pi-coding-agent': '1.11.0', node: '22.24.0' };
const PINNED_OPENCODE = { 'opencode-ai': '1.19.5' };

/** Installs Claude Code and Codex once, and gives the folder of the two commands. */
export const installAgents = () => install('agents', PINNED);

/** The same for Pi and its Node. */
export const installPi = () => install('pi', PINNED_PI);

export const installOpenCode = () => install('opencode', PINNED_OPENCODE);

function install(name, pinned) {
  const installed = cachedFolder(`${name}-${Object.values(pinned).join('-')}`, (folder) => {
    // The install scripts of Claude Code, OpenCode and Node put their binaries in place.
    const allowScripts = Object.fromEntries(Object.keys(pinned).map((name) => [name, true]));
    fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ dependencies: pinned, allowScripts }));
    npm(folder, 'install');
  });
  return `${installed}/node_modules/.bin`;
}
