// Runs test/cluster on a real Nomad, with nothing but loopback. With --bench, it runs the cluster's benchmark there.
import { execFileSync } from 'node:child_process';
import { cachedFolder } from '../support/downloads.js';
import { buildRelease } from '../upgrade/releases.js';
import { ROOT } from '../../scripts/build/inputs.js';
import { exitLike, runOffline } from './offline.js';
import { installAgents } from './real-agents.js';

function installNomad(version) {
  const installed = cachedFolder(`nomad-${version}`, (folder) => {
    try {
      const words = ['create', '-y', '-q', '-p', `${folder}/env`, '-c', 'conda-forge', `nomad=${version}`];
      execFileSync('micromamba', words, { stdio: 'inherit' });
    } catch (error) {
      throw error.code === 'ENOENT' ? new Error('micromamba, which installs Nomad, is missing') : error;
    }
  });
  return `${installed}/env/bin/nomad`;
}

const [first, ...rest] = process.argv.slice(2);
// For test/cluster/upgrade.test.js, while the npm registry can still be reached.
if (first !== '--bench') buildRelease('4ce1cd2');
const argv =
  first === '--bench'
    ? [process.execPath, 'test/bench/cluster.js', ...rest]
    : ['node_modules/.bin/vitest', 'run', '--mode', 'cluster', ...process.argv.slice(2)];
exitLike(
  runOffline(argv, {
    // Nomad must not take itself for root, or it would reach for this machine's cgroups.
    asUser: ['--map-current-user', '--keep-caps'],
    cwd: ROOT,
    env: {
      ...process.env,
      REAL_NOMAD: installNomad('1.11.3'),
      OLD_NOMAD: installNomad('1.9.7'),
      REAL_AGENTS: installAgents(),
    },
    stdio: 'inherit',
  }),
);
