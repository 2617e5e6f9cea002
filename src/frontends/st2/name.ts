import { basename } from 'node:path';

/** Through `dist/st2.cjs`, or a link named `st2`. */
export function isRunAsSt2(): boolean {
  return /^st2(\.cjs)?$/.test(basename(process.argv[1] ?? ''));
}
