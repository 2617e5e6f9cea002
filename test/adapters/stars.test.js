import { expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';

test.each([
  ['› Ask Codex to do anything', true],
  ['›⠁Ask Codex to do anything   ⠈', true],
  ['›text', false],
])("Codex's input box is found among its stars: %s", (line, isBox) => {
  const screen = {
    lines: ['⠁   ⠈', line],
    cursor: { row: 1, column: 2, isVisible: true },
    isDim: () => false,
  };
  expect(ADAPTERS.codex.screen.findInputBox(screen) !== undefined).toBe(isBox);
});
