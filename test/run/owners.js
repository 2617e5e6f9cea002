// Runs test/owners on real package managers, a recent git and a real container engine, with nothing but loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { cachedFolder, npm } from '../support/downloads.js';
import { ROOT } from '../../scripts/build/inputs.js';
import { exitLike, runOffline } from './offline.js';

const PACKAGES = ['bun', 'docker-cli', 'git>=2.45', 'git-lfs', 'pip', 'pnpm', 'podman>=5', 'uv'];

// The pid namespace hides the npm that runs this. The mounts keep the engine away from this machine's own folders.
const setUp =
  'for folder in /run /var/lib /dev/shm /sys/fs/cgroup; do mount -t tmpfs none $folder || exit; done';
const runIsolated = (argv, options) => runOffline(argv, { setUp, ...options });

function skip(reason) {
  console.error(`${process.env.CI ? 'FAIL' : 'SKIP'}: no test of test/owners ran, because ${reason}`);
  process.exit(process.env.CI ? 1 : 0);
}

/** The folder of a cargo that rustup has already, or nothing. */
function cargoFolder(toolchain) {
  const { status, stdout } = spawnSync('rustup', ['which', '--toolchain', toolchain, 'cargo'], {
    encoding: 'utf8',
    env: { ...process.env, RUSTUP_AUTO_INSTALL: '0' },
  });
  return status === 0 ? dirname(stdout.trim()) : '';
}

// The programs hold the path that they were installed to, so they cannot be staged elsewhere first.
const folder = cachedFolder('owners-3', () => undefined);

// The mounts would hide a checkout or a home under /var/lib.
const probe = runIsolated(['ls', '-d', ROOT, folder, process.execPath], { encoding: 'utf8' });
if (probe.status !== 0) skip(`they cannot be isolated here: ${probe.error?.message ?? probe.stderr.trim()}`);

if (!fs.existsSync(`${folder}/complete`)) {
  if (spawnSync('micromamba', ['--version']).error)
    skip('micromamba, which installs their programs, is missing');
  fs.rmSync(`${folder}/env`, { recursive: true, force: true });
  const words = ['create', '-y', '-q', '-p', `${folder}/env`, '-c', 'conda-forge', ...PACKAGES];
  execFileSync('micromamba', words, { stdio: 'inherit' });
  fs.writeFileSync(`${folder}/complete`, '');
}

// Both call their program yarn, so each has a folder of its own.
const yarnFolder = (release) =>
  `${cachedFolder(release.replace(/\W+/g, '-').replace(/^-/, ''), (staged) => npm(staged, 'install', '--prefix', staged, release))}/node_modules/.bin`;

const vitest = ['node_modules/.bin/vitest', 'run', '--mode', 'owners', ...process.argv.slice(2)];
const result = runIsolated(vitest, {
  cwd: ROOT,
  env: {
    ...process.env,
    REAL_OWNERS: `${folder}/env/bin`,
    YARN_1: yarnFolder('yarn@1.22.22'),
    YARN_4: yarnFolder('@yarnpkg/cli-dist@4.19.0'),
    STABLE_CARGO: cargoFolder('stable'),
    NIGHTLY_CARGO: cargoFolder('nightly'),
  },
  stdio: 'inherit',
});
exitLike(result);
