import fs from 'node:fs';
import { expect, test } from 'vitest';
import { outsideNpmScript } from '../support/downloads.js';
import { isAlive } from '../support/processes.js';
import { REPOSITORY, sandbox, task } from '../support/sandbox.js';
import { openTerminal } from '../support/terminal.js';

const PACKAGE = 'prefix/lib/node_modules/tenure';
const INSTALL_LIMIT_MS = 600_000;

/** A sandbox whose only tenure is the installed one. npm gets the real environment, for its cache and registry. */
function installation() {
  const box = sandbox();
  fs.rmSync(box.path('bin/tenure'));
  box.env.PATH = `${box.path('prefix/bin')}:${box.env.PATH}`;
  const npm = (words) =>
    box.sh(`npm --prefer-offline --no-audit --no-fund ${words}`, { env: outsideNpmScript() });
  box.declare(
    'pine',
    task('pty', 'main', 'echo $$ >> main.pids; echo ready; exec cat'),
    task('exec', 'side'),
  );
  return {
    box,
    npm,
    install: (source) => npm(`install --global --install-links --prefix "${box.path('prefix')}" ${source}`),
  };
}

async function expectToWork(box) {
  await box.sh('tenure up --once; tenure peek pine --wait ready; tenure tasks');
  for (const page of ['man1/tenure.1', 'man1/tenure-agent-unpublish.1', 'man5/tenure-agent.kdl.5'])
    expect(box.read(`prefix/share/man/${page}`)).toContain('.Sh NAME');
  const script = `import { listTasks } from 'tenure';
    import { createRequire } from 'node:module';
    console.log((await listTasks()).tasks.length, createRequire(import.meta.url)('tenure/schemas/tenure.tasks.v1.json').title);`;
  expect(await box.sh(`node ${box.write('prefix/lib/use.mjs', script)}`)).toBe('2 tenure.tasks.v1\n');
}

test(
  'the tarball works, has types, and can be deleted and installed again under running tasks',
  { timeout: INSTALL_LIMIT_MS },
  async () => {
    const { box, npm, install } = installation();
    const tarball = `./${(await npm(`pack --silent ${REPOSITORY}`)).trim()}`;
    await install(tarball);
    await expectToWork(box);

    const typed = `import { unpublish } from 'tenure';
    const result = await unpublish({ id: 'a.b', expectSha256: '' });
    export const text: string = result.status === 'error' ? result.code : result.busId;
    // @ts-expect-error A failure has no tasks.
    result.tasks;`;
    const flags = `--noEmit --strict --skipDefaultLibCheck --module nodenext --target es2023 --types node --typeRoots ${REPOSITORY}node_modules/@types`;
    await box.sh(
      `node ${REPOSITORY}node_modules/typescript/bin/tsc ${flags} ${box.write('prefix/lib/typed.mts', typed)}`,
    );

    const pids = [await box.pid('pine'), await box.pid('pine', 'side')];
    fs.rmSync(box.path(PACKAGE), { recursive: true });
    await box.ok(['send', 'pine', 'still here']);
    await install(tarball);
    expect(await box.sh('tenure tasks')).toMatch(new RegExp(`running +${pids[0]}[^]*running +${pids[1]}`));
    await openTerminal(box, 'tenure attach pine').shows('still here');
    await box.sh('tenure agent retire pine --unpublish');
    expect(pids.filter(isAlive)).toEqual([]);
  },
);

test('an install from a git URL builds itself and works', { timeout: INSTALL_LIMIT_MS }, async () => {
  const { box, npm, install } = installation();
  const skipped = new Set(['.git', 'coverage', 'dist', 'node_modules'].map((name) => REPOSITORY + name));
  fs.cpSync(REPOSITORY, box.path('source'), { recursive: true, filter: (path) => !skipped.has(path) });
  await box.sh(
    'cd source; git init -q; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm all',
  );
  // Given the URL itself, a global install starts a second npm that empties the folder which the first is filling.
  await install(`./${(await npm(`pack --silent git+file://${box.path('source')}`)).trim()}`);
  await expectToWork(box);
});
