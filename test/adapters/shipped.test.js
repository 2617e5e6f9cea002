// What the shipped profiles claim, held against what the suite in test/agents/suite/ tries.
import { describe, expect, test } from 'vitest';
import { ABILITIES } from '../../src/adapters/abilities.js';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { SHIPPED } from '../agents/programs/all.js';
import { abilitiesOf, TITLES } from '../agents/suite/table.js';
import { PINNED } from '../run/real-agents.js';

test('the suite has every shipped program', () => {
  expect(Object.keys(ADAPTERS)).toEqual(SHIPPED);
});

describe.each(Object.values(ADAPTERS))('$name', ({ name, title, names, profile, lacks }) => {
  test('its profile names the package and the version that are pinned', () => {
    const [packageName, version] = PINNED[name];
    expect(profile.tested).toBe(version);
    expect(names).toContain(packageName.replace(/.*\//, ''));
  });

  test("the docs' table says no to just what it lacks", () => {
    const can = abilitiesOf(name);
    expect(title).toBe(TITLES[name]);
    expect(ABILITIES.filter((ability) => !can[ability])).toEqual(
      ABILITIES.filter((ability) => lacks[ability]),
    );
  });
});
