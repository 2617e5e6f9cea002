// Makes the guest's disk: a small Debian, this Node, and the package as a user installs it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { cachedFolder, npm } from '../support/downloads.js';
import { ROOT } from '../../scripts/build/inputs.js';

const PACKAGES = [
  ...['systemd', 'systemd-sysv', 'dbus', 'dbus-user-session', 'libpam-systemd'],
  ...['openssh-server', 'openssh-client', 'sudo', 'procps', 'libstdc++6'],
];
export const USER = 'ordinary';

const run = (file, ...words) => execFileSync(file, words, { stdio: ['ignore', 'ignore', 'inherit'] });

function write(root, path, text) {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  fs.writeFileSync(join(root, path), text);
}

// The cloud kernel has NVMe and ext4 built in, so it needs no modules and no initial RAM disk, and is not installed.
const FETCH_KERNEL = `cd "$1/tmp"; export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"
  apt-get download -qq $(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: //p')
  dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --wildcards './boot/vmlinuz-*' -O > ../vmlinuz
  rm linux-image-*.deb`;
const ADD_USER = `chroot "$1" useradd -m -s /bin/bash ${USER}
  chroot "$1" su ${USER} -c 'cd && mkdir -m 700 .ssh && ssh-keygen -q -N "" -t ed25519 -f .ssh/id_ed25519 && cp .ssh/id_ed25519.pub .ssh/authorized_keys'`;

function installDebian(folder) {
  run(
    // Whatever it mounts is gone when it ends, even if it is killed.
    ...['unshare', '--mount', 'mmdebstrap', '--quiet', '--variant=essential', `--include=${PACKAGES}`],
    '--dpkgopt=force-unsafe-io',
    ...['doc', 'info', 'locale', 'man'].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
    ...[FETCH_KERNEL, ADD_USER].map((script) => `--customize-hook=set -e; ${script}`),
    ...['bookworm', join(folder, 'root'), 'http://deb.debian.org/debian'],
  );
}

/** A root shell on the second serial port drives the guest from outside any login. */
function configure(root) {
  write(
    root,
    'etc/systemd/system/driver.service',
    `[Unit]
After=ssh.service systemd-logind.service systemd-user-sessions.service
[Service]
ExecStart=/bin/sh -c 'stty raw -echo; echo guest is up; exec sh 2>&1 | cat'
StandardInput=tty
StandardOutput=tty
TTYPath=/dev/ttyS1
`,
  );
  write(root, 'etc/sudoers.d/test', `${USER} ALL=(ALL) NOPASSWD: ALL\n`);
  write(root, 'etc/systemd/logind.conf.d/test.conf', '[Login]\nUserStopDelaySec=0\n');
  write(root, 'etc/hostname', 'guest\n');
  write(root, 'etc/hosts', '127.0.0.1 localhost guest\n');
  write(root, 'etc/fstab', '/dev/nvme0n1 / ext4 defaults 0 0\n');
  write(root, 'etc/machine-id', `${'5'.repeat(32)}\n`);
  const units = join(root, 'etc/systemd/system');
  fs.symlinkSync('../driver.service', join(units, 'multi-user.target.wants/driver.service'));
  for (const unit of ['getty.target', 'serial-getty@.service', 'timers.target'])
    fs.symlinkSync('/dev/null', join(units, unit));
}

function installTenure(root, scratch) {
  npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', scratch);
  const archive = fs.readdirSync(scratch).find((name) => name.endsWith('.tgz'));
  npm(scratch, 'install', '--global', '--prefix', join(root, 'usr/local'), join(scratch, archive));
  fs.copyFileSync(process.execPath, join(root, 'usr/local/bin/node'));
}

export function makeImage(scratch) {
  const [root, disk] = [join(scratch, 'root'), join(scratch, 'disk')];
  run('cp', '-a', join(cachedFolder('debian-12-guest-2', installDebian), 'root'), root);
  configure(root);
  installTenure(root, scratch);
  run('mke2fs', '-q', '-t', 'ext4', '-E', 'lazy_itable_init=0', '-d', root, disk, '2G');
  return { disk, kernel: join(root, 'vmlinuz') };
}
