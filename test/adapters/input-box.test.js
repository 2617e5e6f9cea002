import { expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';

test("the dots that twinkle in Codex's input box do not hide it", () => {
  const lines = ['⠁   ⠈     ⢀', '›⠁Ask Codex to do anything⡀   ⠈', '      ⢀⠐'];
  const screen = { lines, cursor: { row: 1, column: 2, isVisible: true }, isDim: () => false };
  expect(ADAPTERS.codex.screen.findInputBox(screen)).toEqual({ start: { row: 1, column: 2 }, lastRow: 1 });
});
