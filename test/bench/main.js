// Measures tenure beside pm2, supervisord and tmux. It reports figures and never fails on one.
import fs from 'node:fs';
import { cpus, release, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { measureApply } from './apply.js';
import { compareIdle, compareRest, compareSpeed } from './compare.js';
import { runFirstTime } from './first-run.js';
import { liveFleets } from './fleet.js';
import { measureGrowth, measureRestarts } from './growth.js';
import { installed, installPackage } from './installed.js';
import { measureInbox } from './mail.js';
import { measureMany } from './many.js';
import { offlinePart } from './real-fleet.js';
import { measureRender } from './render.js';
import { measureAudit } from './reclaim.js';
import { measureSoak } from './soak.js';
import { CONTENDERS } from './supervisors.js';
import { compareDrain, compareEcho, TMUX } from './terminals.js';
import { measureTop } from './top.js';
import { measureTurns } from './turns.js';
import { measureWeb } from './web.js';
import { measureWorktrees } from './worktrees.js';

const PARTS = {
  speed: compareSpeed,
  rest: compareRest,
  idle: compareIdle,
  echo: compareEcho,
  drain: compareDrain,
  turns: measureTurns,
  sleep: offlinePart(new URL('sleep.js', import.meta.url)),
  new: offlinePart(new URL('first-answer.js', import.meta.url)),
  overshoot: offlinePart(new URL('overshoot.js', import.meta.url)),
  gc: measureAudit,
  growth: measureGrowth,
  many: measureMany,
  apply: measureApply,
  render: measureRender,
  inbox: measureInbox,
  top: measureTop,
  web: measureWeb,
  worktrees: measureWorktrees,
  restarts: measureRestarts,
  soak: measureSoak,
};

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: Object.keys(PARTS).join() },
    rounds: { type: 'string', default: '5' },
    'soak-minutes': { type: 'string', default: '60' },
    tenure: { type: 'string' },
  },
});
const chosen = values.only.split(',');
const [rounds, soakMinutes] = [values.rounds, values['soak-minutes']].map(Number);
if (!chosen.every((name) => Object.hasOwn(PARTS, name)) || !(rounds >= 1) || !(soakMinutes > 0)) {
  const flags = `[--only ${Object.keys(PARTS).join()}] [--rounds N] [--soak-minutes N] [--tenure COMMAND]`;
  console.error(`usage: npm run bench -- ${flags}`);
  process.exit(2);
}

async function cleanUp() {
  for (const fleet of liveFleets) await fleet.destroy();
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Linux ${release()}, Node ${process.version}`,
);
for (const { name, missing } of [...CONTENDERS, TMUX])
  if (missing) console.log(`${name} is not on PATH, so it is left out. To get it: ${missing}`);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cleanUp().then(() => process.exit(1)));
installed.command = fs.realpathSync(values.tenure ?? installPackage());
try {
  await runFirstTime();
  for (const name of chosen) await PARTS[name](rounds, { soakMinutes });
} finally {
  await cleanUp();
}
