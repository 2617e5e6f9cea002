import fs from 'node:fs';
import { REPOSITORY, resultOf, sandbox } from '../../support/sandbox.js';

export const NIGHTLY = 'schedule "0 3 * * *" timezone="UTC" prompt="Tidy up"';
/** Nothing launches it, so its prompts stay where a test can count them. */
export const UNLAUNCHED = 'pty "agent" { command "exec sleep 600"; lifecycle "adopt-only" }';

export const nightlyIf = (command) => `${NIGHTLY} if=${JSON.stringify(command)}`;

/** pine has these nodes, and tenure a clock that the test sets. Its days are those of June 2021, in UTC. */
export function scheduled(...nodes) {
  const box = sandbox();
  const env = { NODE_OPTIONS: `--require ${REPOSITORY}test/support/clock.cjs`, CLOCK: box.path('clock') };
  const json = async (...words) => resultOf(await box.start(['--json', ...words], { env }).done);
  const setClock = (time) => {
    const atMs = Date.parse(`${time.includes('-') ? time : `2021-06-${time}`}Z`);
    fs.renameSync(box.write('clock.new', String(atMs - Date.now())), env.CLOCK);
  };
  const edit = (...others) => box.declare('pine', UNLAUNCHED, ...others);
  const waiting = async () => (await box.ok(['queue', 'ls', 'pine'])).prompts.map(({ text }) => text);
  edit(...nodes);
  return Object.assign(box, {
    clockEnv: env,
    setClock,
    edit,
    waiting,
    upAt: (time) => (setClock(time), json('up', '--once')),
    pine: async () => (await json('ls')).agents[0],
    /** Runs `up --once` at this time, and empties the queue. Gives what was in it. */
    async takeAt(time) {
      await box.upAt(time);
      const texts = await waiting();
      if (texts.length > 0) await box.ok(['queue', 'rm', 'pine', '--all']);
      return texts;
    },
  });
}
