// Shows tenure under a real systemd, as an ordinary user, in a Debian guest with no network.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Guest } from './guest.js';
import { makeImage } from './image.js';
import { SCENES } from './scenes.js';

const missing = ['qemu-system-x86_64', 'debootstrap', 'mke2fs'].filter(
  (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0,
);
if (missing.length > 0 || process.geteuid() !== 0 || process.arch !== 'x64') {
  console.error(
    "To make the guest's disk, this needs root on x86-64, and Debian's qemu-system-x86, debootstrap and e2fsprogs.",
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

try {
  guest = new Guest(makeImage(scratch), join(scratch, 'console'));
  await guest.boot();
  console.log(await guest.root('systemctl --version | head -1; uname -r'));
  for (const [name, scene] of Object.entries(SCENES)) {
    const startMs = performance.now();
    const failure = await scene(guest).then(
      () => undefined,
      (error) => error,
    );
    console.log(
      `${failure ? 'FAILED' : 'ok'}  ${name} (${Math.round((performance.now() - startMs) / 1000)} s)`,
    );
    if (!failure) continue;
    process.exitCode = 1;
    console.log(
      failure.message,
      await guest.root(
        `ps -eo pid,user,cgroup:110,args | grep -v '\\[' | cut -c1-220; tail -n 5 /home/*/?/logs/*.log /home/*/?/.tenure/hosts/*/keepers.log || true`,
      ),
    );
  }
} finally {
  await cleanUp();
}
