import { spawnSync } from 'node:child_process';
import { parse as parseDotenv } from 'dotenv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { variablesOf } from '../../../src/supervisor/launch/env-file.js';
import { parseEnv } from '../../../src/supervisor/launch/env-syntax.js';

const OUTER = { HOME: '/home/pine', EMPTY: '', PWD: '/' };

/** The variables, or the problem. */
function read(text) {
  const parsed = parseEnv(text);
  if ('problem' in parsed) return `env:${parsed.line} ${parsed.problem}`;
  const variables = variablesOf({ path: 'env', ...parsed }, new Map(Object.entries(OUTER)));
  return variables.problem ?? Object.fromEntries(variables);
}

test.each([
  ['abc#def', 'has a #', "'abc#def'", 'abc#def'],
  ['#fff', 'has a #', ' #fff', ''],
  ['"abc"#def', 'has a quote', '"abc" #def', 'abc'],
  ['pa$word', 'before a name that is not set', 'pa$HOME', 'pa/home/pine'],
  ['"${BELOW}"', 'before a name that is not set', '"${BELOW:-none}"', 'none'],
  ['"pa$$word"', 'has a $', "'pa$$word'", 'pa$$word'],
  ['$2b$10$hash', 'has a $', "'$2b$10$hash'", '$2b$10$hash'],
  ['"$(cat key)"', 'has a $', '"\\$(cat key)"', '$(cat key)'],
  ['"${HOME%/*}"', 'has a $', '"${HOME}/*"', '/home/pine/*'],
  ['$PWD/data', "the supervisor's", '$HOME/data', '/home/pine/data'],
  ['${PORT:?needed}', 'require-env', '${PORT-3000}', '3000'],
  ['${PORT:-${HOME}}', 'a line for each step', '${EMPTY-3000}', ''],
  ['`cat key`', 'has a `', "'`cat key`'", '`cat key`'],
  ['C:\\keys', 'has a backslash', '"C:\\keys"', 'C:\\keys'],
  ['"{\\"a\\": 1}"', 'has a backslash', '{"a": 1}', '{"a": 1}'],
  ['"a\\\\b"', 'has a backslash', "'a\\b'", 'a\\b'],
  ["'it'\\''s'", 'has a quote', `"it's"`, "it's"],
  ['--name="a b"', 'has quotes inside', `'--name="a b"'`, '--name="a b"'],
  ['~/keys', 'has a ~', '$HOME/keys', '/home/pine/keys'],
  ['1 B=2', 'goes on', '-Xmx1g -Da=2', '-Xmx1g -Da=2'],
  ['1;', 'goes on', 'Server=a;Db=b;', 'Server=a;Db=b;'],
])('%s is refused with its line, and its twin is read', (bad, cause, good, value) => {
  const file = (written) => `FIRST="two\nlines"\nA=${written}\nBELOW=1\n`;
  expect(read(file(bad))).toMatch(/^env:3 /);
  expect(read(file(bad))).toContain(cause);
  expect(read(file(good)).A).toBe(value);
});

test('a value can use those above it, unless it is in single quotes', () => {
  const text = 'APP=one\nA="${APP}"\nAPP=two\nB=$APP/${EMPTY:-x}$EMPTY\nC=\'${APP}\'\nD=$C\nE=5$';
  expect(read(text)).toEqual({ APP: 'two', A: 'one', B: 'two/x', C: '${APP}', D: '${APP}', E: '5$' });
});

test('a file that doubles a value over and over is refused', () => {
  expect(read(`A=x\n${'A=$A$A\n'.repeat(1000)}`)).toBe('env:18 takes the file over 128 KiB');
});

test('whatever is accepted is what dotenv or a shell reads', () => {
  const pieces = [
    'a',
    'b',
    ' ',
    '#',
    '"',
    "'",
    '$',
    '$HOME',
    '${HOME}',
    '\\',
    '\\n',
    '~',
    '/',
    '=',
    ';',
    ':',
  ];
  let accepted = 0;
  const check = (words) => {
    const line = `A=${words.join('')}\n`;
    const { A } = read(line);
    if (A === undefined) return;
    accepted += 1;
    const byDotenv = parseDotenv(line).A;
    if (!line.includes('$')) return void expect(A, line).toBe(byDotenv);
    const shell = spawnSync('/bin/sh', ['-ec', `${line}printf %s "\${A?}"`], {
      env: OUTER,
      encoding: 'utf8',
    });
    // Where a shell fails, or keeps \n as it is, only dotenv's reading counts.
    const expanded = byDotenv.replace(/\$HOME\b|\$\{HOME\}/g, OUTER.HOME).replaceAll('\\$', '$');
    expect([shell.stdout, /^A= *'/.test(line) ? byDotenv : expanded], line).toContain(A);
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 6 }), check), {
    seed: 1,
    numRuns: 1500,
  });
  expect(accepted).toBeGreaterThan(200);
});
