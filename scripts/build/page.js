import fs from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { DIST, ROOT } from './inputs.js';

const SOURCE = join(ROOT, 'src/frontends/web/page');
const TARGET = join(DIST, 'page');

const NONCE = '{nonce:document.querySelector("link[nonce]").nonce}';
const REWRITES = [
  // It writes styles in two ways that the page's content security policy forbids.
  [/[\w.]+\.createElement\("style"\)/g, `Object.assign($&,${NONCE})`],
  [/(\w+)\.setAttribute\("style",/g, '((text)=>$1.style.cssText=text)('],
  // While it serves a screen reader, it drops text that comes without a key, such as an emoji.
  [/(this\._keyDownSeen\))&&!this\.optionsService\.rawOptions\.screenReaderMode/g, '$1'],
];

const mendXterm = {
  name: 'mend-xterm',
  setup(build) {
    build.onLoad({ filter: /@xterm\/xterm\/lib\/xterm\.mjs$/ }, ({ path }) => ({
      contents: REWRITES.reduce(
        (code, [pattern, replacement]) => {
          if (code.search(pattern) < 0) throw new Error(`${path} has changed; fix this plugin`);
          return code.replace(pattern, replacement);
        },
        fs.readFileSync(path, 'utf8'),
      ),
    }));
  },
};

/** Gives the files that went into it. */
export async function buildPage() {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { page: join(SOURCE, 'main.tsx'), style: join(SOURCE, 'styles/all.css') },
    outdir: TARGET,
    bundle: true,
    format: 'esm',
    // The terminal is most of the code, and is fetched when it is first shown.
    splitting: true,
    target: ['es2022', 'safari17'],
    minify: true,
    legalComments: 'none',
    logLevel: 'warning',
    metafile: true,
    plugins: [mendXterm],
  });
  fs.cpSync(join(SOURCE, 'static'), TARGET, { recursive: true });
  return Object.keys(metafile.inputs);
}
