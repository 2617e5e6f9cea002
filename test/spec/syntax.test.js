import { describe, expect, test } from 'vitest';
import { MAX_DEPTH, MAX_SPEC_BYTES } from '../../src/spec/limits.js';
import { parseSpec } from '../../src/spec/parse.js';
import { agentOf, FULL_SPEC, issuesOf, load, withBody, withoutPositions } from './support.js';

const errors = (source) =>
  issuesOf(source).map(({ line, column, message }) => `${line}:${column} ${message}`);
const envOf = (body) => agentOf(withBody(`env { ${body} }`)).env;

describe('files as users save them read like a clean one', () => {
  test.each([
    ['a BOM', (text) => `\ufeff${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['no final newline', (text) => text.trimEnd()],
  ])('%s, positions included', (_, save) => expect(agentOf(save(FULL_SPEC))).toEqual(agentOf(FULL_SPEC)));

  test.each([
    'agent "pine" { host "dev3"; argv "a" "b"; }',
    'agent\t"pine"\t{\n\thost\t"dev3"\n\targv "a"\t"b"\n}',
    'agent pine { host dev3; argv a b }',
    'agent #"pine"# { "host" ##"dev3"##; argv """\n  a\n  """ #"""\nb\n"""# }',
    '/* a /* b */ */ agent /* c */ "pine" { // d\n host "dev3" // e\n argv "a" \\ // f\n "b" }// g',
    '/- agent "oak" {}\nagent /- "x" "pine" /-{ a } { /- retired #true\n host "dev3"; argv "a" /- k=1 "b" }',
    'agent "pine" {\n// retired #true\n/* retired #true */ /-\nretired #true\nhost "dev3"; argv "a" "b" }',
    '(v2)agent (name)"pine" { host "dev3"; argv "a" "b" }',
  ])('%j', (source) => {
    const clean = 'agent "pine" {\n  host "dev3"\n  argv "a" "b"\n}\n';
    expect(withoutPositions(agentOf(source))).toEqual(withoutPositions(agentOf(clean)));
  });

  test('columns count code points', () => {
    expect(errors('agent { name "😀é"; command 1 }')).toEqual([expect.stringMatching(/^1:28 /)]);
  });

  test('a view into a larger buffer is read by its own bounds', () => {
    const view = new TextEncoder().encode('}}agent { command "x" }{{').subarray(2, -2);
    expect(parseSpec(view).agents).toHaveLength(1);
  });
});

describe('where kdljs alone goes wrong', () => {
  test('it needs no space before { or /-', () => {
    expect(agentOf('agent "pine"{argv "x"/-y}').tasks[0].program).toEqual({ argv: ['x'] });
  });

  test('an escape above FFFF is whole', () => {
    expect(envOf('A "\\u{1F600}\\u{10022}"; B """\n\\u{1F600}\n"""')).toEqual([
      ['A', '😀\u{10022}'],
      ['B', '😀'],
    ]);
  });

  test('__proto__ is a name like any other', () => {
    expect(envOf('__proto__ "x"')).toEqual([['__proto__', 'x']]);
    expect(agentOf(withBody('exec "e" { tags __proto__="x" }')).tasks[0].tags).toEqual([['__proto__', 'x']]);
    expect(errors(withBody('name "a" __proto__="x"'))).toEqual([expect.stringContaining('no property')]);
  });

  test('a repeated property is an error', () => {
    expect(errors(withBody('plugin "p" path="a" "path"="b"'))).toEqual([
      expect.stringMatching(/^2:21 .*twice/),
    ]);
  });

  test('numbers are taken as written, or refused, but never rounded', () => {
    const numbers = ['12345678901234567890', '1.10', '007', '0xFF', '1e3'];
    expect(
      envOf(numbers.map((text, index) => `N${index} ${text}`).join(';')).map(([, text]) => text),
    ).toEqual(numbers);
    expect(errors(withBody('restart { attempts 9007199254740993 }'))).toEqual([
      expect.stringContaining('9007199254740993'),
    ]);
  });

  test('\\u{0} is refused', () => {
    expect(errors(withBody('argv "a\\u{0}b"'))).toEqual([expect.stringContaining('NUL')]);
  });

  test('a file with an error gives no agent, and does not affect the next', () => {
    expect(load(withBody('name """\na\n  """')).nodes).toEqual([]);
    expect(agentOf(withBody('name "b"')).name).toBe('b');
  });

  test('a control character does not hide in a block comment', () => {
    expect(errors(withBody('/* \u202e */'))).toEqual([expect.stringMatching(/^2:4 .*U\+202E/)]);
  });
});

describe('a file that does not parse gets one message that names the cause', () => {
  test.each([
    ['retired true', '2:9', 'KDL v1; write #true'],
    ['meta a=null', '2:8', 'write #null'],
    ['retired #True', '2:9', 'lower case'],
    ['command r#"x"#', '2:9', 'KDL v1 raw string'],
    ['command "a\\/b"', '2:11', 'KDL v1'],
    ['command "a\nb"', '2:9', 'use """ for several lines'],
    ['command “sleep 1d”', '2:9', 'curly quotes'],
    ['command “ls”', '2:9', 'curly quotes'],
    ['command "ls”', '2:12', 'curly quotes'],
    ["command 'ls -l'", '2:9', 'double quotes'],
    ['<<<<<<< HEAD\nname "a"\n=======\nname "b"\n>>>>>>> topic/b', '2:1', 'merge conflict'],
    ['# a note', '2:1', 'write //'],
    ['argv "a", "b"', '2:9', 'no commas'],
    ['argv ["a"]', '2:6', 'no [lists]'],
    ['env { A = "1" }', '2:9', 'no "="'],
    ['stop-grace 5s', '2:12', 'write "5s"'],
    ['name 1.2.3', '2:6', 'write "1.2.3"'],
    ['workspace ~/code', '2:12', 'needs double quotes'],
    ['command "grep \\d"', '2:15', 'no such escape'],
    ['command "echo "hi""', '2:16', 'write \\"'],
    ['name "\\u{D83D}"', '2:7', 'surrogate'],
    ['name """a"""', '2:6', 'next line'],
    ['name #""""""#', '2:6', 'next line'],
    ['name """ \na\n"""', '2:9', 'trailing space'],
    ['name #""" \na\n"""#', '2:10', 'trailing space'],
    ['name #"""a"#', '2:6', 'next line'],
    ['name """\na\n  """', '2:6', 'indent every line'],
    ['name #"""\na\n  """#', '2:6', 'indent every line'],
    ['name """\na', '2:6', 'never closed'],
    ['name #"a', '2:6', 'never closed'],
    ['/* a', '2:1', 'never closed'],
    ['env {', '1:7', 'never closed'],
    ['}', '4:1', 'closes nothing'],
    ['env\n{ }', '3:1', 'move it up'],
    ['env { } ding', '2:9', 'put a ;'],
    ['ding;;', '2:6', 'ends no node'],
    ['plugin "p" path=', '2:17', 'A value must follow'],
    ['env { /- }', '2:10', 'Nothing follows /-'],
    ['name "\x1b[1m"', '2:7', 'U+001B'],
  ])('%j', (body, place, cause) => {
    const found = errors(withBody(body));
    expect(found).toEqual([expect.stringContaining(cause)]);
    expect(found[0].split(' ')[0]).toBe(place);
  });

  test.each([
    [Buffer.from(`\ufeff${FULL_SPEC}`, 'utf16le'), '1:1 The file is UTF-16'],
    [Buffer.from(`\ufeff${FULL_SPEC}`, 'utf16le').swap16(), '1:1 The file is UTF-16'],
    [Buffer.from(FULL_SPEC, 'utf16le'), '1:1 The file is UTF-16'],
    [Buffer.from(FULL_SPEC, 'latin1'), '4:27 This is not UTF-8'],
    ['agent {\n  plugin "p" path=', '1:7 This { is never closed'],
    ['agent a=', '1:9 The file ends in the middle'],
  ])('a whole file (%#)', (source, start) =>
    expect(errors(source)).toEqual([expect.stringContaining(start)]),
  );

  test('quotes and markers inside strings and comments are only text', () => {
    const { name } = agentOf(withBody('// “a”\nname """\n=======\n“b” \'c\'\n"""'));
    expect(name).toBe("=======\n“b” 'c'");
  });
});

describe('limits', () => {
  test('size', () => {
    const padded = (bytes) => FULL_SPEC + ' '.repeat(bytes - Buffer.byteLength(FULL_SPEC));
    expect(errors(padded(MAX_SPEC_BYTES))).toEqual([]);
    expect(errors(padded(MAX_SPEC_BYTES + 1))).toEqual([expect.stringContaining('larger than 256 KiB')]);
  });

  test.each([
    ['blocks', (depth) => 'meta {'.repeat(depth - 1) + '}'.repeat(depth - 1)],
    ['comments', (depth) => '/*'.repeat(depth) + '*/'.repeat(depth)],
  ])('depth of %s', (_, nest) => {
    expect(errors(withBody(nest(MAX_DEPTH)))).toEqual([]);
    for (const depth of [MAX_DEPTH + 1, 20_000])
      expect(errors(withBody(nest(depth)))).toEqual([expect.stringContaining('more than 32 levels')]);
  });

  // Each would keep kdljs alone busy for minutes.
  test.each([
    ['a run of #', '#'.repeat(250_000)],
    ['false openers of raw strings', `a ${'#"""a"# '.repeat(30_000)}`],
    ['a badly indented raw string', `a #"""\n${'x\n'.repeat(120_000)} """#`],
  ])('%s is refused', (_, source) => expect(errors(source)).toHaveLength(1));
});
