import fs from 'node:fs';

/** The example of this name in the guide. */
export function profileInGuide(name) {
  const guide = fs.readFileSync(new URL('../../docs/add-a-program.md', import.meta.url), 'utf8');
  return new RegExp(`\`\`\`kdl\n(// profiles/${name}.kdl\n[^]*?)\`\`\``).exec(guide)[1];
}
