import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parserFor } from '../../../src/frontends/cli/parse.js';
import { parsePlainWords } from '../../../src/frontends/cli/plain-words.js';
import { COMMANDS, flagsOf, GLOBAL_FLAGS, loadCommand } from '../../support/commands.js';

const ODD = [
  '',
  'true',
  'false',
  '007',
  '1e3',
  'a b',
  'a=b',
  '"q"',
  'x"',
  '-',
  '--',
  '-1',
  '-f',
  '--_',
  'help',
];

test('every command line that is read without yargs means what it does to yargs', async () => {
  let compared = 0;
  for (const name of COMMANDS.keys()) {
    const command = await loadCommand(name);
    const flags = { ...GLOBAL_FLAGS, ...flagsOf(command) };
    const names = Object.keys(flags);
    const word = fc.oneof(
      fc.constantFrom(...names.map((flag) => `--${flag}`)),
      fc.constantFrom(...ODD, ...names.flatMap((flag) => flags[flag].choices ?? [])),
      fc.string(),
    );
    const meaning = (parsed) => [parsed._, names.map((flag) => parsed[flag])];
    for (const words of fc.sample(fc.array(word, { maxLength: 5 }), { numRuns: 150, seed: 1 })) {
      const plain = parsePlainWords(flags, words);
      if (!plain) continue;
      compared += 1;
      const theirs = parserFor(name, command).parseSync(words);
      expect(meaning(plain), JSON.stringify([name, words])).toEqual(meaning(theirs));
    }
  }
  expect(compared).toBeGreaterThan(1000);
});
