// Measures tenure, pm2 and supervisord on the same work. It reports figures and never fails on one.
import { cpus, release, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { measureApply } from './bench/apply.js';
import { compareIdle, compareMemory, compareSpeed } from './bench/compare.js';
import { liveFleets } from './bench/fleet.js';
import { measureEcho, measureGrowth, measureSoak } from './bench/growth.js';
import { measureInbox } from './bench/mail.js';
import { measureRender } from './bench/render.js';
import { measureAudit } from './bench/reclaim.js';
import { CONTENDERS } from './bench/supervisors.js';
import { measureTop } from './bench/top.js';

const PARTS = {
  speed: compareSpeed,
  memory: compareMemory,
  idle: compareIdle,
  gc: measureAudit,
  growth: measureGrowth,
  apply: measureApply,
  render: measureRender,
  inbox: measureInbox,
  echo: measureEcho,
  top: measureTop,
  soak: measureSoak,
};

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: Object.keys(PARTS).join() },
    rounds: { type: 'string', default: '5' },
  },
});
const chosen = values.only.split(',');
if (!chosen.every((name) => Object.hasOwn(PARTS, name)) || !(Number(values.rounds) >= 1)) {
  console.error(`usage: npm run bench -- [--only ${Object.keys(PARTS).join()}] [--rounds N]`);
  process.exit(2);
}

async function cleanUp() {
  for (const fleet of liveFleets) await fleet.destroy();
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Linux ${release()}, Node ${process.version}`,
);
for (const { name, missing } of CONTENDERS)
  if (missing) console.log(`${name} is not on PATH, so it is left out. To get it: ${missing}`);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cleanUp().then(() => process.exit(1)));
try {
  for (const name of chosen) await PARTS[name](Number(values.rounds));
} finally {
  await cleanUp();
}
