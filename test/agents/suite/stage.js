// The agent pine on one real program, in a worktree, for many checks to share.
import { expect } from 'vitest';
import { unlessGone } from '../../support/processes.js';
import { snapshot } from '../../support/sandbox.js';
import { SET_UPS } from '../programs/all.js';
import { FREE } from '../support/apis/parts.js';
import { flagsOf, rig } from '../support/rig.js';
import { withTurns } from '../support/turns.js';
import { TITLES } from './table.js';

/** A checkout that the program does not trust yet, and no agent. */
export async function emptyStage(program, atEnd) {
  const setUp = SET_UPS[program];
  // Most programs keep no record of what a title costs.
  const box = withTurns(await rig(program, undefined, { atEnd, choreUsage: FREE }));
  for (const [path, text] of Object.entries(setUp.projectFiles ?? {})) box.write(`repo/${path}`, text);
  await box.sh('cd repo; git add -f .; git commit -q --allow-empty -m project');
  const argv = [program, ...flagsOf(program), ...(setUp.suiteFlags ?? [])];
  const argvNode = `argv ${argv.map((word) => JSON.stringify(word)).join(' ')}`;

  return Object.assign(box, {
    program,
    title: TITLES[program],
    setUp,
    argv,
    /** Makes a trusted worktree, and declares that pine works there. */
    async moveTo(name) {
      // In a catalog of its own, where no supervisor can launch it.
      const flags = ['--worktree', '--trust', '--catalog', box.path('unsupervised')];
      ({ workspace: box.workspace } = await box.init(name, ...flags));
      box.declare('pine', `workspace "${box.workspace}"`, argvNode, 'mcp #true');
    },
    /** The checks name all files that their commands make like this. */
    made: (name) => box.read(`${box.workspace}/made-${name}`) !== undefined,
    userSettings: () =>
      setUp.userSettings.map((path) => [path, unlessGone(() => snapshot(box.path('home', path)))]),
    async expectRecalled(word) {
      expect(await box.ask('RECALL')).toMatchObject({
        status: 'done',
        answer: expect.stringContaining(word),
      });
    },
  });
}

export async function runningStage(program, atEnd) {
  const box = await emptyStage(program, atEnd);
  await box.moveTo('first');
  box.settingsAtStart = box.userSettings();
  box.supervisor = await box.supervise();
  return box;
}
