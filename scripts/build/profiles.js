import fs from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { createRequire } from 'node:module';
import { runInThisContext } from 'node:vm';
import { buildSync } from 'esbuild';
import { ROOT } from './inputs.js';

const READER = `export { readKdl } from './kdl/read.js'; export { readProfile } from './profile/read.js';`;

/** The shipped profiles, read as a user's are, for a `define`. No running program then has to parse them. */
export function profilesDefine() {
  const { outputFiles } = buildSync({
    stdin: { contents: READER, resolveDir: join(ROOT, 'src/spec') },
    bundle: true,
    platform: 'node',
    write: false,
  });
  const module = { exports: {} };
  runInThisContext(`(module, require) => {${outputFiles[0].text}}`)(module, createRequire(import.meta.url));
  const { readKdl, readProfile } = module.exports;

  const profiles = fs.readdirSync(join(ROOT, 'profiles')).map((file) => {
    const { problem, nodes } = readKdl(fs.readFileSync(join(ROOT, 'profiles', file)));
    const issues = problem ? [problem] : [];
    const profile = problem ?? readProfile(nodes[0], issues, 'shipped ');
    if (issues.length > 0)
      throw new Error(issues.map(({ line, message }) => `profiles/${file}:${line}: ${message}`).join('\n'));
    return [basename(file, '.kdl'), profile];
  });
  return { TENURE_PROFILES: JSON.stringify(JSON.stringify(Object.fromEntries(profiles))) };
}

/** One module that has all the files that it imports, but no package, for a program to load as its plugin. */
function bundled(path) {
  const options = { entryPoints: [path], absWorkingDir: ROOT, bundle: true, format: 'esm', platform: 'node' };
  return buildSync({ ...options, packages: 'external', write: false }).outputFiles[0].text;
}

/** For Vitest, which knows only `?raw`. */
export const BUNDLE_IMPORTS = {
  name: 'bundle-imports',
  enforce: 'pre',
  load: (id) =>
    id.endsWith('?bundle')
      ? `export default ${JSON.stringify(bundled(id.replace(/\?bundle$/, '')))}`
      : undefined,
};

/** `import text from './file.js?raw'`, as Vitest has it, or from './plugin.ts?bundle'. */
export const TEXT_IMPORTS = {
  name: 'text-imports',
  setup(build) {
    build.onResolve({ filter: /\?(raw|bundle)$/ }, ({ path, resolveDir }) => {
      const [file, query] = path.split('?');
      return { path: resolve(resolveDir, file), suffix: `?${query}` };
    });
    build.onLoad({ filter: /[\\/]src[\\/]adapters[\\/]/ }, ({ path, suffix }) =>
      suffix
        ? { contents: suffix === '?raw' ? fs.readFileSync(path) : bundled(path), loader: 'text' }
        : undefined,
    );
  },
};
