import { expect, test } from 'vitest';
import { APPLY, arrange, audit, eachInOwn, pathsOf, runAndRetire, withProjects } from './support.js';

test('a node_modules with no record goes, unless a lock file shows that it should have one', async () => {
  const locked = (name) => `echo {} > ${name}; git add .; git commit -qm lock`;
  const unproven = /^retain: an edit to \S*dep\/file cannot be ruled out/;
  const cases = {
    plain: ['true', /^safe_now/],
    npm: [locked('package-lock.json'), unproven],
    shrinkwrap: [locked('npm-shrinkwrap.json'), unproven],
    pnpm: [locked('pnpm-lock.yaml'), unproven],
    cache: [`${locked('package-lock.json')}; mv node_modules/dep node_modules/.cache`, /^safe_now/],
  };
  const box = await withProjects(...Object.keys(cases));
  await runAndRetire(box, eachInOwn(Object.keys(cases)));
  (await arrange(box, cases))(await audit(box));
  const removed = async (...words) => pathsOf(box, (await box.ok([...APPLY, ...words])).removed).sort();
  expect(await removed()).toEqual(['cache', 'cache/node_modules', 'plain', 'plain/node_modules']);
  await audit(box, '--accept-unproven');
  expect(await removed('--accept-unproven')).toHaveLength(6);
});
