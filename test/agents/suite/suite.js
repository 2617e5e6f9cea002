// The one suite for all programs. It tries each cell of the docs' table.
// The programs start slowly, so the checks share one agent. Each check can also run alone.
import { afterAll, describe, expect, test } from 'vitest';
import { CONVERSATIONS } from './checks/conversations.js';
import { DIALOGS } from './checks/dialogs.js';
import { FOOTPRINT } from './checks/footprint.js';
import { SURROUNDINGS } from './checks/surroundings.js';
import { TURNS } from './checks/turns.js';
import { runningStage } from './stage.js';
import { abilitiesOf } from './table.js';

/** By row of the table, the checks that show a yes. */
const ROWS = { ...TURNS, ...DIALOGS, ...CONVERSATIONS, ...SURROUNDINGS };

export function describeSuite(program) {
  const endings = [];
  let box;
  async function clearStage() {
    box = undefined;
    for (const end of endings.splice(0).reverse()) await end();
  }

  const check = (name, run) =>
    test(name, async () => {
      try {
        box ??= await runningStage(program, (end) => endings.push(end));
        await run(box);
        if (box.isUsedUp) await clearStage();
      } catch (error) {
        if (box) console.error(`The screen of ${program}:\n${await box.screen()}`);
        // The next check must not inherit what this one has left.
        await clearStage();
        throw error;
      }
    });

  describe(program, () => {
    afterAll(clearStage);
    // A cell that says anything else would need a check that the command refuses, and that validate warns.
    test('the table has just the rows that are checked, and each says yes', () => {
      expect(abilitiesOf(program)).toEqual(Object.fromEntries(Object.keys(ROWS).map((row) => [row, true])));
    });
    for (const [row, checks] of Object.entries(ROWS))
      for (const [name, run] of Object.entries(checks)) check(`${row}: ${name}`, run);
    for (const [name, run] of Object.entries(FOOTPRINT)) check(name, run);
  });
}
