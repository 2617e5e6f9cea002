// The one suite for all programs. The docs' table says which abilities must work, and which must be refused.
// The programs start slowly, so the checks share one agent. Each check can also run alone.
import { afterAll, describe, expect, test } from 'vitest';
import { CONVERSATIONS } from './checks/conversations.js';
import { DIALOGS } from './checks/dialogs.js';
import { FOOTPRINT } from './checks/footprint.js';
import { SURROUNDINGS } from './checks/surroundings.js';
import { TURNS } from './checks/turns.js';
import { runningStage } from './stage.js';
import { abilitiesOf } from './table.js';

/** By row of the table: `works` has the checks for a yes, and `isRefused` is the one for any other cell. */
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
    const can = abilitiesOf(program);
    test('each row of the table has checks', () => {
      expect(Object.keys(can).sort()).toEqual(Object.keys(ROWS).sort());
    });
    for (const [row, { works, isRefused }] of Object.entries(ROWS)) {
      if (can[row]) for (const [name, run] of Object.entries(works)) check(`${row}: ${name}`, run);
      else
        check(
          `${row}: it is refused in words`,
          isRefused ?? (() => expect.fail('every program must have this')),
        );
    }
    for (const [name, run] of Object.entries(FOOTPRINT)) check(name, run);
  });
}
