import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { GLOBAL_FLAGS } from '../../src/frontends/cli/flags.js';
import { COMMANDS, loadCommand } from '../../src/frontends/cli/registry.js';
import { testWith } from '../support/programs.js';
import { REPOSITORY } from '../support/sandbox.js';
import { readSchema } from '../support/schemas.js';
import { PAGES, read } from './pages.js';

const flagsIn = (text) =>
  [...new Set([...text.matchAll(/\bFl -([a-z][\w-]*)/g)].map(([, flag]) => flag))].sort();

/** The text of each command's entry, up to the next entry or heading. */
const entries = new Map(
  read('man/tenure.1')
    .split(/^(?=\.It Cm |\.S[hs] )/m)
    .flatMap((entry) =>
      entry.startsWith('.It Cm ') ? [[/^\.It Cm ([a-z-]+(?: [a-z-]+)?)/.exec(entry)[1], entry]] : [],
    ),
);

test('tenure(1) has an entry for every command, with exactly its flags', async () => {
  expect([...entries.keys()].sort()).toEqual([...COMMANDS.keys()].sort());
  for (const [name, entry] of entries) {
    const { flags = {} } = await loadCommand(name);
    const documented = flagsIn(entry).filter((flag) => flag in flags || !(flag in GLOBAL_FLAGS));
    expect(documented, name).toEqual(Object.keys(flags).sort());
  }
  expect(flagsIn(read('man/tenure.1').split('.Sh COMMANDS')[0])).toEqual(Object.keys(GLOBAL_FLAGS).sort());
});

test('tenure-agent-unpublish(1) has exactly its flags', async () => {
  expect(flagsIn(read('man/tenure-agent-unpublish.1'))).toEqual(
    Object.keys((await loadCommand('agent unpublish')).flags).sort(),
  );
});

testWith('mandoc')('the man pages lint clean', () => {
  const pages = JSON.parse(read('package.json')).man;
  const { status, stdout, stderr } = spawnSync('mandoc', ['-T', 'lint', '-W', 'warning', ...pages], {
    cwd: REPOSITORY,
    encoding: 'utf8',
  });
  expect([status, stdout + stderr]).toEqual([0, '']);
});

test('every error code and hold code is documented', () => {
  const { ErrorCode, HoldCode } = readSchema('tenure.tasks.v1').definitions;
  expect(
    [...ErrorCode.enum, ...HoldCode.enum].filter(
      (code) => !read('docs/reference/cli.md').includes(`\`${code}\``),
    ),
  ).toEqual([]);
});

test('every guarantee names tests, and each of them exists', () => {
  const sections = read('docs/reference/guarantees.md')
    .split(/^### \d\. /m)
    .slice(1);
  expect(sections).toHaveLength(7);
  for (const section of sections) {
    const named = [...section.replaceAll('\n  ', ' ').matchAll(/^- `(test\/\S+)`: (.*)$/gm)];
    expect(named.length, section).toBeGreaterThan(0);
    for (const [, file, title] of named)
      expect(read(file), file).toMatch(new RegExp(`['"]${title.replace(/[^\w ]/g, '\\$&')}['"],`));
  }
});

test('every link between the docs leads somewhere', () => {
  for (const page of PAGES)
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = new URL(file, `file://${REPOSITORY}${page}`);
      expect(fs.existsSync(target), `${page}: ${link}`).toBe(true);
      if (!anchor) continue;
      const headings = [...fs.readFileSync(target, 'utf8').matchAll(/^#+ (.*)$/gm)];
      expect(
        headings.map(([, text]) =>
          text
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        ),
        link,
      ).toContain(anchor);
    }
});
