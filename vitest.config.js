import { defineConfig } from 'vitest/config';
import { BUNDLE_IMPORTS, profilesDefine } from './scripts/build/profiles.js';
import { NothingHidden } from './test/support/nothing-hidden.js';
import { SlowFirst } from './test/support/slow-first.js';

// These build a release, which needs the git history and the npm registry.
const UPGRADE = ['test/upgrade/*.test.js'];
// These need programs that `npm run test:owners` installs, and the namespaces that it makes.
const OWNERS = ['test/owners/*.test.js'];
// These need the Nomad that `npm run test:cluster` installs, and its namespaces.
const CLUSTER = ['test/cluster/*.test.js'];
// These need Chromium, and the real programs in the namespace that `npm run test:browser` makes.
const BROWSER = ['test/browser/*.test.js'];
// The stand-in cannot play what these test, so only `npm run test:agents` runs them.
const REAL_AGENTS_ONLY = [
  'test/agents/{answer,background,budget,copilot,gemini,hooks,opencode,outcomes,own-profile,persons,pi,preferences,queue,servers,sleep-evidence,stuck,threads,tmux,trust,usage,work}.test.js',
  'test/agents/suite/*.test.js',
];

// These take as long as all the rest, so only `npm run test:all` runs them.
const SLOW = [
  'test/{agents,faults}/*.test.js',
  'test/package/install.test.js',
  'test/docs/contributing.test.js',
];

// Most commands are answered by a process that is already running; see test/support/reuse.js.
const REUSING = { REUSE: 'on' };

const ALL = {
  include: ['test/**/*.test.js'],
  exclude: [...UPGRADE, ...OWNERS, ...CLUSTER, ...BROWSER, ...REAL_AGENTS_ONLY],
  // A test mostly waits, so it takes this many to keep two cores busy.
  maxWorkers: 6,
};

const BY_MODE = {
  everyday: { ...ALL, exclude: [...ALL.exclude, ...SLOW], env: REUSING },
  upgrade: { include: UPGRADE },
  // `npm run test:all` runs most of these files with a stand-in.
  agents: { include: ['test/agents/**/*.test.js'] },
  browser: { include: BROWSER, maxWorkers: 2 },
  // One at a time, since a package manager that runs for one test would hold the caches of another.
  owners: { include: OWNERS, fileParallelism: false },
  // They share one set of ports.
  cluster: { include: CLUSTER, fileParallelism: false },
  quick: {
    env: REUSING,
    include: [
      'test/{spec,platform,supervisor/render,supervisor/reconcile}/*.test.js',
      'test/operations/lifecycle/whole-life.test.js',
      'test/docs/manual.test.js',
    ],
  },
};

export default defineConfig(({ mode }) => ({
  define: profilesDefine(),
  // As a plugin, since --reporter would replace a reporter that was set below.
  plugins: [
    BUNDLE_IMPORTS,
    {
      name: 'nothing-hidden',
      configureVitest: ({ vitest }) => vitest.config.reporters.push(new NothingHidden()),
    },
  ],
  test: {
    maxWorkers: 3,
    ...(BY_MODE[mode] ?? ALL),
    sequence: { sequencer: SlowFirst },
    globalSetup: 'test/support/build.js',
    // Most tests import no source: they run the built program.
    forceRerunTriggers: ['**/src/**', '**/profiles/**', '**/scripts/build/**', '**/package.json'],
    // Tests wait for conditions. These limits only end a test that would otherwise hang.
    testTimeout: 420_000,
    hookTimeout: 180_000,
    // A new process for each file would cost more than most files do.
    isolate: false,
  },
}));
