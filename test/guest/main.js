// Shows tenure under a real systemd, as an ordinary user, in a Debian guest with no network.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Guest } from './guest.js';
import { makeImage } from './image.js';
import { MORE_SCENES } from './more-scenes.js';
import { SCENES } from './scenes.js';

const STATE = `ps --ppid 2 -N -o pid,user,cgroup:140,args | cut -c1-240
  tail -n 5 /home/*/?/logs/*.log /home/*/?/.tenure/hosts/*/keepers.log /home/*/?/.tenure/hosts/*/journal.jsonl || true`;

const { short } = parseArgs({ options: { short: { type: 'boolean' } } }).values;

const missing = ['qemu-system-x86_64', 'mmdebstrap', 'mke2fs'].filter(
  (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0,
);
if (missing.length > 0 || process.geteuid() !== 0 || process.arch !== 'x64') {
  console.error(
    "To make the guest's disk, this needs root on x86-64, and Debian's qemu-system-x86, mmdebstrap and e2fsprogs.",
  );
  process.exit(2);
}

const scratch = fs.mkdtempSync(join(tmpdir(), 'tenure-guest-'));
let guest;
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => void cleanUp().then(() => process.exit(1)));

async function cleanUp() {
  await guest?.cutPower();
  fs.rmSync(scratch, { recursive: true, force: true });
}

async function step(name, action) {
  const startMs = performance.now();
  const report = (verdict) =>
    console.log(`${verdict}  ${name} (${Math.round((performance.now() - startMs) / 1000)} s)`);
  try {
    await action();
    report('ok');
  } catch (error) {
    report('FAILED');
    throw error;
  }
}

try {
  await step('the disk is made', () => (guest = new Guest(makeImage(scratch), join(scratch, 'console'))));
  await step('the guest boots', () => guest.boot());
  console.log(await guest.root('systemctl --version | head -1; uname -r'));
  try {
    // The first failure ends the run, since each scene needs what those before it left.
    for (const [name, scene] of Object.entries(short ? SCENES : { ...SCENES, ...MORE_SCENES }))
      await step(name, () => scene(guest));
  } catch (error) {
    process.exitCode = 1;
    console.log(error);
    console.log(await guest.root(STATE));
  }
} finally {
  await cleanUp();
}
