import fs from 'node:fs';

/** Device numbers would not do: a bind mount has the same one as the folder around it. */
export function listMountPoints(): string[] {
  return fs
    .readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .flatMap((line) => line.split(' ')[4] ?? [])
    .map((path) =>
      path.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))),
    );
}

// Others, such as NFS, FUSE and a virtual machine's shared folders, can change without this kernel's knowledge.
const LOCAL_FILE_SYSTEMS = {
  ext: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  zfs: 0x2fc12fc1,
  f2fs: 0xf2f52010,
  bcachefs: 0xca451a4e,
  tmpfs: 0x01021994,
  overlay: 0x794c7630,
};

/** Whether every change in the folder passes through this kernel, and nothing is mounted below it. Takes a real path. */
export function isOnOneLocalMount(folder: string): boolean {
  return (
    Object.values(LOCAL_FILE_SYSTEMS).includes(fs.statfsSync(folder).type) &&
    !listMountPoints().some((path) => path.startsWith(`${folder}/`))
  );
}

/** Equal for two open folders only if no mount lies between them. */
export function mountOfDescriptor(fd: number): string {
  const mountId = /^mnt_id:\s*(\d+)/m.exec(fs.readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'))?.[1];
  return `${fs.fstatSync(fd).dev} ${mountId}`;
}
