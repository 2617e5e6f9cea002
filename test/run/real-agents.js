import fs from 'node:fs';
import { cachedFolder, npm } from '../support/downloads.js';

/** The package and version of each program's command. */
export const PINNED = {
  claude: ['@anthropic-ai/claude-code', '2.1.358'],
  codex: ['@openai/codex', '0.177.3'],
  pi: ['@earendil-works/pi-coding-agent', '1.11.0'],
  opencode: ['opencode-ai', '1.19.5'],
  copilot: ['@github/copilot', '1.0.102'],
  gemini: ['@google/gemini-cli', '0.72.0'],
  qwen: ['@qwen-code/qwen-code', '0.24.4'],
};
// Pi and Qwen Code need a later Node than tenure does.
const LATER_NODE = ['node', '22.24.0'];

/** Installs Claude Code and Codex once, and gives the folder of the two commands. */
export const installAgents = () => install('agents', PINNED.claude, PINNED.codex);

/** The same for Pi and its Node. */
const installPi = () => install('pi', PINNED.pi, LATER_NODE);

export const laterNode = () => `${installPi()}/node`;

/** The same for all programs. The folder has no `node`, so tenure stays on the one that runs the tests. */
export function installPrograms() {
  const alone = (name) => `${install(name, PINNED[name])}/${name}`;
  const linked = {
    claude: `${installAgents()}/claude`,
    codex: `${installAgents()}/codex`,
    opencode: alone('opencode'),
    copilot: alone('copilot'),
    gemini: alone('gemini'),
  };
  const onLaterNode = { pi: `${installPi()}/pi`, qwen: alone('qwen') };
  return cachedFolder(`commands-${versionsOf([...Object.values(PINNED), LATER_NODE])}`, (folder) => {
    for (const [name, path] of Object.entries(linked)) fs.symlinkSync(path, `${folder}/${name}`);
    for (const [name, path] of Object.entries(onLaterNode))
      fs.writeFileSync(`${folder}/${name}`, `#!/bin/sh\nexec '${installPi()}/node' '${path}' "$@"\n`, {
        mode: 0o755,
      });
  });
}

const versionsOf = (packages) => packages.map(([, version]) => version).join('-');

function install(name, ...packages) {
  const installed = cachedFolder(`${name}-${versionsOf(packages)}`, (folder) => {
    // The install scripts of Claude Code, OpenCode and Node put their binaries in place.
    const allowScripts = Object.fromEntries(packages.map(([name]) => [name, true]));
    const dependencies = Object.fromEntries(packages);
    fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ dependencies, allowScripts }));
    npm(folder, 'install');
  });
  return `${installed}/node_modules/.bin`;
}
