import fs from 'node:fs';

export interface Mount {
  device: string;
  /** The folder of that file system which is mounted. */
  root: string;
  point: string;
}

export function ownMountTable(): string {
  return fs.readFileSync('/proc/self/mountinfo', 'utf8');
}

export function parseMounts(table: string): Mount[] {
  return table
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [, , device = '', root = '', point = ''] = line
        .split(' ', 5)
        .map((field) =>
          field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))),
        );
      return { device, root, point };
    });
}

/** Device numbers would not do: a bind mount has the same one as the folder around it. */
export function listMountPoints(): string[] {
  return parseMounts(ownMountTable()).map(({ point }) => point);
}

/** Equal for two open folders only if no mount lies between them. */
export function mountOfDescriptor(fd: number): string {
  const mountId = /^mnt_id:\s*(\d+)/m.exec(fs.readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'))?.[1];
  return `${fs.fstatSync(fd).dev} ${mountId}`;
}

/** In a container the same path is another place. Throws if the process is gone or private. */
export function sharesMounts(pid: number): boolean {
  return fs.readlinkSync(`/proc/${pid}/ns/mnt`) === fs.readlinkSync('/proc/self/ns/mnt');
}
