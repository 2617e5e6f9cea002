import fs from 'node:fs';
import { expect } from 'vitest';
import { saying } from '../../support/turns.js';

export function expectRefusal(box, result) {
  expect(result).toMatchObject({ status: 'error', message: saying(box.title) });
}

/** That `validate` warns of a spec with this node, and of no other. */
export async function expectWarning(box, node) {
  box.declareInRepo(
    'counting',
    box.argvNode(),
    'desired-state "suspended" reason="only to be validated"',
    node,
  );
  const { issues } = await box.ok(['validate']);
  fs.rmSync(box.seat('counting'), { recursive: true });
  expect(issues).toMatchObject([{ agent: 'dev3.counting', severity: 'warning', message: saying(box.title) }]);
}
