// For tests that need what a contributor's machine may lack. There they are skipped, with the reason. In CI they fail.
import { spawnSync } from 'node:child_process';
import { beforeEach, test } from 'vitest';

/** A need is the name of a program, or an object like this one. */
export const ROOT = { name: 'root', isMet: () => process.geteuid() === 0 };

export const variable = (name) => ({ name: `$${name}`, isMet: () => Boolean(process.env[name]) });

const succeeds = (file, ...words) => spawnSync(file, words).status === 0;

/** The right to make the namespaces that these flags of unshare ask for. */
export const namespaces = (...flags) => ({
  name: `the right to run unshare ${flags.join(' ')}`,
  isMet: () => succeeds('unshare', ...flags, 'true'),
});

/** The right to mount a file system in such a namespace. */
export const mounts = (flags) => ({
  name: `the right to mount under unshare ${flags}`,
  isMet: () => succeeds('unshare', flags, 'mount', '-t', 'tmpfs', 'none', '/tmp'),
});

const program = (name) => ({ name, isMet: () => succeeds('sh', '-c', `command -v ${name}`) });

function check(needs, skip) {
  const missing = needs.map((need) => (need.isMet ? need : program(need))).filter((need) => !need.isMet());
  if (missing.length === 0) return;
  const reason = `needs ${missing.map(({ name }) => name).join(' and ')}`;
  if (process.env.CI) throw new Error(`This test ${reason}, and CI skips nothing.`);
  skip(reason);
}

/** `test`, for one with these needs. */
export function testWith(...needs) {
  return test.extend({ needs: [({ skip }, use) => (check(needs, skip), use()), { auto: true }] });
}

/** The same for every test of a `describe`. */
export function allNeed(...needs) {
  beforeEach(({ skip }) => check(needs, skip));
}
