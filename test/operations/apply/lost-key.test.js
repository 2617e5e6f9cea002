import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, spec, task } from '../../support/sandbox.js';

test('an apply that was killed while it replaced an asset can be repeated after .tenure/ is deleted', async () => {
  const box = sandbox();
  const apply = ['apply', 'fleet', '--set', 'work'];
  box.write('fleet/pine/agent.kdl', spec('pine', task('exec')));
  box.write('fleet/pine/persona.md', 'old', 0o644);
  await box.ok(apply);
  box.write('fleet/pine/persona.md', 'new', 0o644);
  const trap = { at: '^rename .*/agents/dev3/pine/persona.md$', action: 'SIGKILL' };
  expect(await box.start(apply, { trap }).done).toMatchObject({ signal: 'SIGKILL' });
  fs.rmSync(box.path('catalog/.tenure'), { recursive: true });
  await box.ok(apply);
  expect(box.read(box.seat('pine', 'persona.md'))).toBe('new');
});
