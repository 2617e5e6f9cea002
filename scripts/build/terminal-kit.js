import { join } from 'node:path';

/** terminal-kit's main file loads its parts by computed names, which a bundler cannot follow. */
export const bundleTerminalKit = {
  name: 'bundle-terminal-kit',
  setup(build) {
    const main = join(
      build.initialOptions.absWorkingDir,
      'node_modules/terminal-kit/lib/termkit-no-lazy-require.js',
    );
    build.onResolve({ filter: /^terminal-kit$|\/termkit\.js$/ }, () => ({ path: main }));
    // Its image decoders are not used, and a README lies among the files that it loads by name.
    build.onLoad({ filter: /\/@cronvel\/get-pixels\/|\/termconfig\/README$/ }, () => ({ contents: '' }));
  },
};
