import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const READY = fileURLToPath(new URL('../../scripts/ready.js', import.meta.url));

/** vitest's global setup. It builds whatever is out of date before every run, also in watch mode. */
export default function buildFirst(project) {
  // The upgrade tests compare the declarations with those of each release.
  const flags = project.vite.config.mode === 'upgrade' ? [] : ['--no-types'];
  const build = () => void execFileSync(process.execPath, [READY, ...flags], { stdio: 'inherit' });
  build();
  project.onTestsRerun(build);
}
