import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { REPOSITORY, sandbox } from '../support/sandbox.js';
import { editText } from '../support/scenes.js';
import { buildRelease, RELEASES } from './releases.js';
import { commandFacts, jsonFacts, libraryFacts, lost, unannounced, widened } from './surface.js';

const TODAY = `${REPOSITORY}dist`;
// Only the part on breaks counts: a name that is merely mentioned announces nothing.
const GONE = [
  ...fs.readFileSync(`${REPOSITORY}CHANGELOG.md`, 'utf8').matchAll(/^### Removed\n([^]*?)(?=^#|$(?![^]))/gm),
]
  .map(([, section]) => section)
  .join('');
const goneInSilence = (before, now) => unannounced(lost(before, now), GONE);

test('the changelog excuses only what it names', () => {
  const facts = ['up --max-interval VALUE', 'export Row', 'tenure.ls.v1(ok).agents[].node : string'];
  expect(unannounced(facts, '`up --max-interval`, `Row` and `node`')).toEqual([]);
  expect(unannounced(facts, '`up --interval`, `Rows`, `agents` and node')).toEqual(facts);
});

describe.each(RELEASES)('of the release %s', (commit) => {
  let released;
  beforeAll(() => void (released = buildRelease(commit)), 600_000);

  test('no command or flag is gone unless the changelog says so', () => {
    const facts = commandFacts(released);
    expect(facts).toEqual(
      expect.arrayContaining(['agent retire --wait', 'logs -n VALUE', 'gc --kind worktree']),
    );
    expect(goneInSilence(facts, commandFacts(TODAY))).toEqual([]);
  });

  test('no export of the library is gone unless the changelog says so', async () => {
    const facts = await libraryFacts(released);
    expect(facts).toEqual(expect.arrayContaining(['function unpublish', 'export TaskRow']));
    expect(goneInSilence(facts, await libraryFacts(TODAY))).toEqual([]);
  });

  test('no JSON field, status or code is gone unless the changelog says so, and no field has gained a type', () => {
    const [before, now] = [jsonFacts(released), jsonFacts(TODAY)];
    expect([goneInSilence(before, now), widened(before, now)]).toEqual([[], []]);
  });

  test('a renamed field, a dropped code and a new null would all be noticed', () => {
    const box = sandbox();
    fs.cpSync(`${released}/schemas`, box.path('schemas'), { recursive: true });
    const path = box.path('schemas/tenure.tasks.v1.json');
    editText(path, '"driftReason"', '"whyDrifted"');
    editText(path, '"parked",', '');
    editText(path, '"type": "boolean"', '"type": ["boolean", "null"]');
    const [before, now] = [jsonFacts(released), jsonFacts(box.root)];
    expect(lost(before, now)).toEqual(
      expect.arrayContaining([
        'tenure.tasks.v1(ok).tasks[].driftReason : string',
        'tenure.tasks.v1(ok).tasks[].hold.code = parked',
      ]),
    );
    expect(widened(before, now)).toContain('tenure.tasks.v1(ok).complete : null');
  });
});
