import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as prettier from 'prettier';
import { expect, onTestFinished, test } from 'vitest';
import { GLOBAL_FLAGS } from '../support/commands.js';
import { testWith } from '../support/programs.js';
import { CLI, REPOSITORY, sandbox, task } from '../support/sandbox.js';
import { readSchema } from '../support/schemas.js';
import { commands, fillIn, PARTS } from './generate.js';
import { blocksOf, captures, PAGES, read, rowHeads, sectionOf } from './pages.js';

const sorted = (items) => [...new Set(items)].sort();

test.each(Object.entries(PARTS))('%s matches the table; if not, run: npm run manual', async (page, parts) => {
  const filepath = REPOSITORY + page;
  let text = Object.entries(parts).reduce((text, part) => fillIn(text, ...part), read(page));
  if (page.endsWith('.md'))
    text = await prettier.format(text, { ...(await prettier.resolveConfig(filepath)), filepath });
  await expect(text).toMatchFileSnapshot(filepath);
});

test('tenure-agent-unpublish(1) has exactly its flags', () => {
  const { flags } = commands.find(({ name }) => name === 'agent unpublish');
  expect(sorted(captures(read('man/tenure-agent-unpublish.1'), /\bFl -([a-z][\w-]*)/g))).toEqual(
    sorted(Object.keys(flags)),
  );
});

/** Those of the coding agents, container engines, st2, the benchmark and the chaos runs. */
const OTHER_PROGRAMS_FLAGS = `actions agents allowedTools attach cd cloud config connect continue
  dangerously-bypass-hook-trust environment init link-mode mcp-config model
  no-daemon permission-mode program remote restricted resume rounds sandbox seed
  session-id setting-sources soak-minutes system-prompt-snapshot tenure tmux
  allow-all assisted-approval auto-tier autopilot context extension fork include-directories max-ai-credits mini mode
  no-extensions no-mcp no-tools plan pure reasoning-effort session session-file thinking yolo`.split(/\s+/);
const KNOWN_FLAGS = [GLOBAL_FLAGS, ...commands.map(({ flags }) => flags)]
  .flatMap(Object.keys)
  .concat(OTHER_PROGRAMS_FLAGS);

const proseOf = (page) => read(page).replace(/^ *```[^]*?^ *```/gm, '');

/** What is wrong with a line that calls tenure, or with a mention such as `agent retire --wait`. */
function mistakesIn(line) {
  const [, alone] = /^--([a-z][\w-]*)/.exec(line) ?? [];
  if (alone) return KNOWN_FLAGS.includes(alone) ? [] : [`${line}: no such flag`];
  const unquoted = line.replace(/'[^']*'|"[^"]*"/g, 'TEXT').replace(/ (#|-- ).*/, '');
  return unquoted.split(/&&|[|;(]/).flatMap((call) => {
    const words = `${call.trim().replace(/^tenure (--cluster )?/, '')} `;
    const command = commands.findLast(({ name }) =>
      [name, name.replace(/^agent /, '')].some((one) => words.startsWith(`${one} `)),
    );
    if (!command) return /^\s*tenure [a-z-]/.test(call) ? `${call}: no such command` : [];
    return captures(words, / --([\w-]+)/g)
      .filter((flag) => !(flag in command.flags || flag in GLOBAL_FLAGS))
      .map((flag) => `${call}: no flag --${flag}`);
  });
}

test('a wrong command or flag in the docs would be noticed', () => {
  const lines = [
    "git diff | tenure prompt pine '--x' --stdin",
    'retire --force',
    'tenure --cluster agent end',
    '--max-interval 5m',
  ];
  expect(lines.map((line) => mistakesIn(line).length)).toEqual([0, 1, 1, 1]);
});

// The changelog names what is gone, and CONTRIBUTING.md a command that is yet to be added.
test.each(PAGES.filter((page) => !/^(CHANGELOG|CONTRIBUTING)/.test(page)))(
  'every command and flag that %s shows exists',
  (page) => {
    const mentions = captures(proseOf(page), /`([^`]+)`/g);
    const lines = [...blocksOf(page, 'sh').flatMap((code) => code.split('\n')), ...mentions];
    // Nomad runs that one, and help does not list it.
    expect(lines.filter((line) => !line.includes('cluster-node')).flatMap(mistakesIn)).toEqual([]);
  },
);

testWith('mandoc')('the man pages lint clean', () => {
  const pages = JSON.parse(read('package.json')).man;
  const { status, stdout, stderr } = spawnSync('mandoc', ['-T', 'lint', '-W', 'warning', ...pages], {
    cwd: REPOSITORY,
    encoding: 'utf8',
  });
  expect([status, stdout + stderr]).toEqual([0, '']);
});

test.each([
  ['ErrorCode', 'Error codes'],
  ['HoldCode', 'Holds'],
  ['State', 'Agent states', 'ls'],
  ['RuntimeState', 'Task states'],
])('the reference lists exactly the values of %s', (type, heading, command = 'tasks') => {
  const [, rows] = sectionOf('docs/reference/cli.md', heading).split(/^\| -.*/m);
  const { definitions } = readSchema(`tenure.${command}.v1`);
  const valuesOf = (node) =>
    node.$ref
      ? valuesOf(definitions[node.$ref.split('/').pop()])
      : (node.anyOf?.flatMap(valuesOf) ?? node.enum ?? node.const);
  expect(sorted(rowHeads(rows))).toEqual(sorted(valuesOf(definitions[type])));
});

test('the reference lists exactly the tools that `tenure mcp` serves', async () => {
  const box = sandbox({ env: { ST_AGENT: 'dev3.pine' } });
  box.declare('pine', task('exec'));
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env: box.env }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  expect(sorted(rowHeads(sectionOf('docs/reference/mail.md', 'MCP')))).toEqual(
    sorted(tools.map(({ name }) => name)),
  );
});

test('every guarantee names tests, and each of them exists', () => {
  const sections = read('docs/reference/guarantees.md')
    .split(/^### \d+\. /m)
    .slice(1);
  expect(sections).toHaveLength(12);
  for (const section of sections) {
    const named = [...section.replaceAll('\n  ', ' ').matchAll(/^- `(test\/\S+)`: (.*)$/gm)];
    expect(named.length, section).toBeGreaterThan(0);
    for (const [, file, title] of named)
      expect(read(file), file).toMatch(new RegExp(`['"]${title.replace(/[^\w ]/g, '\\$&')}['"],`));
  }
});

test('every link between the docs leads somewhere', () => {
  for (const page of PAGES)
    for (const [link, file, anchor] of proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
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
