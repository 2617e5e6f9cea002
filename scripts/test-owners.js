// Runs test/owners on real package managers, a recent git and a real container engine, with nothing but loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { cachedFolder } from '../test/support/downloads.js';
import { ROOT } from './build/inputs.js';

const PACKAGES = ['docker-cli', 'git>=2.45', 'pip', 'pnpm', 'podman>=5', 'uv'];

// The programs hold the path that they were installed to, so they cannot be staged elsewhere first.
const folder = cachedFolder('owners-1', () => undefined);
if (!fs.existsSync(`${folder}/complete`)) {
  fs.rmSync(`${folder}/env`, { recursive: true, force: true });
  execFileSync(
    'micromamba',
    ['create', '-y', '-q', '-p', `${folder}/env`, '-c', 'conda-forge', ...PACKAGES],
    {
      stdio: 'inherit',
    },
  );
  fs.writeFileSync(`${folder}/complete`, '');
}

/** The folder of a cargo that rustup has already, or nothing. Its tests are skipped without it. */
function cargoFolder(toolchain) {
  const { status, stdout } = spawnSync('rustup', ['which', '--toolchain', toolchain, 'cargo'], {
    encoding: 'utf8',
    env: { ...process.env, RUSTUP_AUTO_INSTALL: '0' },
  });
  return status === 0 ? dirname(stdout.trim()) : '';
}

// The pid namespace hides the npm that runs this. The mounts keep the engine away from this machine's own folders.
const namespaces = [
  '--net',
  '--pid',
  '--fork',
  '--kill-child',
  '--mount-proc',
  ...(process.getuid() === 0 ? [] : ['--map-root-user']),
];
const script = `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up || exit
  for folder in /run /var/lib /sys/fs/cgroup; do mount -t tmpfs none $folder || exit; done
  node_modules/.bin/vitest run --mode owners "$@"; exit $?`;
const { status, error } = spawnSync(
  'unshare',
  [...namespaces, 'sh', '-c', script, 'sh', ...process.argv.slice(2)],
  {
    cwd: ROOT,
    env: {
      ...process.env,
      REAL_OWNERS: `${folder}/env/bin`,
      STABLE_CARGO: cargoFolder('stable'),
      NIGHTLY_CARGO: cargoFolder('nightly'),
    },
    stdio: 'inherit',
  },
);
if (error) throw error;
process.exitCode = status ?? 1;
