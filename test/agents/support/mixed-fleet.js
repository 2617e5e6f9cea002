// The fleet of the README's pictures.
import { flagsOf, REAL, rig } from './rig.js';
import script from './script.cjs';

const HOLD = 'HOLD /never';

/** The cue is what the pretend model does with the task. After the state come the files changed, and the lines added and removed in each. */
export const MIXED_FLEET = [
  ['fix-login', 'claude', 'Fix the failing login test', 'ASK npm install jsonwebtoken@9', 'blocked', 2, 7, 3],
  ['add-index', 'codex', 'Add an index on orders.user_id', 'ASK make migrate', 'blocked', 1, 18, 0],
  ['docs', 'claude', 'Shorten the install guide', 'SAY The guide now fits one screen.', 'done', 1, 21, 64],
  ['node-22', 'codex', 'Move CI to Node 22', 'SAY CI now runs on Node 22.', 'done', 3, 2, 2],
  ['dark-mode', 'claude', 'Add a dark theme to settings', HOLD, 'working', 7, 31, 5],
  ['search', 'codex', 'Page the search results', HOLD, 'working', 4, 23, 9],
];

/** `files` are committed before the agents start. */
export async function mixedFleet(files = {}) {
  const box = await rig('claude', async ({ steps, isCancelled }) => {
    const cue = MIXED_FLEET.find(([, , task]) => task === steps.at(-1)?.prompt?.trim())?.[3];
    const reply = cue && (await script.reply(cue, '', isCancelled));
    return reply?.command
      ? { ...reply, text: 'The test needs a newer jsonwebtoken, which accepts the clock skew.' }
      : reply;
  });
  for (const [path, text] of Object.entries(files)) box.write(`repo/${path}`, text);
  const app = box.path('home/app');
  await box.sh(
    `mv repo ${app}; cd ${app}; for n in $(seq 7); do seq 100 > $n; done; git add .; git commit -qm files`,
  );
  await box.supervise();
  for (const [name, program, task, cue] of MIXED_FLEET)
    await box.ok(
      ['new', name, REAL ? task : cue.replace(/^SAY /, ''), '--trust', '--', program, ...flagsOf(program)],
      { cwd: app },
    );
  for (const [name, , , , state, files, added, removed] of MIXED_FLEET) {
    await box.reach(name, state);
    const edit = `for n in $(seq ${files}); do { seq ${removed + 1} 100; seq 101 ${100 + added}; } > $n; done`;
    await box.sh(edit, { cwd: (await box.ok(['agent', 'show', name])).workspace });
  }
  return box;
}
