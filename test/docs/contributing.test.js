import fs from 'node:fs';
import { expect, test } from 'vitest';
import { REPOSITORY, sandbox, task } from '../support/sandbox.js';
import { blocksOf } from './pages.js';

test('the three files of CONTRIBUTING.md give a command, its schema and a function of the library', async () => {
  const box = sandbox();
  for (const path of ['src', 'profiles', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json'])
    fs.cpSync(REPOSITORY + path, box.path('tenure', path), { recursive: true });
  fs.symlinkSync(`${REPOSITORY}node_modules`, box.path('tenure/node_modules'));
  const files = blocksOf('CONTRIBUTING.md', 'ts');
  expect(files).toHaveLength(3);
  for (const code of files) fs.appendFileSync(box.path('tenure', /^\/\/ (.*)/.exec(code)[1]), code);
  const run = (line) => box.sh(line, { cwd: box.path('tenure') });
  await run('node scripts/build.js --no-types');

  box.declare('pine', task('exec'));
  box.write(box.seat('pine', '.notes'), '');
  expect(await run('node dist/tenure.cjs agent files pine --hidden')).toBe('.notes\nagent.kdl\n');
  box.write(
    'tenure/call.js',
    `import { listFiles } from 'tenure';
    console.log(JSON.stringify([await listFiles({ id: 'pine' }), await listFiles({ id: 'oak' })]));`,
  );
  expect(JSON.parse(await run('node call.js'))).toMatchObject([
    { schema: 'tenure.agent-files.v1', status: 'ok', files: ['agent.kdl'] },
    { status: 'error', code: 'not-found' },
  ]);
  expect(box.read('tenure/dist/schemas/tenure.agent-files.v1.json')).toContain('"files"');
});
