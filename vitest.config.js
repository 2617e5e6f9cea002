import { defineConfig } from 'vitest/config';

/** These need the npm registry or the real coding agents, so each has a command of its own. */
const SEPARATE = { upgrade: 'test/upgrade/**/*.test.js' };

const BY_MODE = {
  ...Object.fromEntries(Object.entries(SEPARATE).map(([mode, files]) => [mode, { include: [files] }])),
  quick: {
    include: [
      'test/{spec,workspace,process,reconcile}/*.test.js',
      'test/lifecycle/whole-life.test.js',
      'test/docs/manual.test.js',
    ],
  },
};

export default defineConfig(({ mode }) => ({
  test: {
    ...(BY_MODE[mode] ?? { include: ['test/**/*.test.js'], exclude: Object.values(SEPARATE) }),
    globalSetup: 'test/support/build.js',
    // Most tests import no source: they run the built program.
    forceRerunTriggers: ['**/src/**', '**/scripts/build/**', '**/package.json'],
    // Tests wait for conditions. These limits only end a test that would otherwise hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 3,
  },
}));
