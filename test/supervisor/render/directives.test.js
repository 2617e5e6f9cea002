import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../../../src/base/hash.js';
import { planRender } from '../../../src/supervisor/render/plan.js';
import { ROOT, testWith } from '../../support/programs.js';
import { createSite, modeOf, planOf, problemsOf, put, render } from './support.js';

describe('file', () => {
  test('writes expanded text, creating folders', async () => {
    const { subject, read, at } = createSite();
    const directives = 'file "$DIR/a.txt" "$NAME costs $$5 $schema"\nfile "b" { content "" }';
    const result = await render(subject(directives, { env: { DIR: 'x/y', NAME: 'tea' } }));
    expect(result).toEqual({ written: [at('x/y/a.txt'), at('b')], warnings: [] });
    expect([read('x/y/a.txt'), read('b')]).toEqual(['tea costs $5 $schema', '']);
  });

  test.each([0o600, 0o666, 0o755])('keeps the mode %i of the file that it replaces', async (mode) => {
    const { subject, read, at } = createSite();
    put(at('a'), 'old', mode);
    await render(subject('file "a" "new"'));
    expect([read('a'), modeOf(at('a'))]).toEqual(['new', mode]);
  });

  testWith(ROOT)('keeps the group that may read the file', async () => {
    const { subject, at } = createSite();
    put(at('a'), 'old', 0o640);
    fs.chownSync(at('a'), 0, 2000);
    await render(subject('file "a" "new"'));
    expect([fs.statSync(at('a')).gid, modeOf(at('a'))]).toEqual([2000, 0o640]);
  });
});

describe('copy', () => {
  test('looks in the catalog, then beside the spec; takes absolute and home paths', async () => {
    const { subject, read, root, catalog } = createSite();
    put(join(catalog, 'both'), 'catalog');
    put(join(catalog, 'agents/dev3/pine/both'), 'seat');
    put(join(catalog, 'agents/dev3/pine/own'), 'own $HOME');
    put(join(root, 'far'), 'far');
    const directives = 'copy "both" "a"; copy "own" "b"; copy "$HOME/far" "c"; copy "~/far" "d"';
    await render(subject(directives, { env: { HOME: root } }));
    expect(['a', 'b', 'c', 'd'].map(read)).toEqual(['catalog', 'own $HOME', 'far', 'far']);
  });

  test('keeps bytes that are not text', async () => {
    const { subject, at, catalog } = createSite();
    const bytes = Buffer.from([0, 0xff, 0xfe, 0x0d]);
    put(join(catalog, 'blob'), bytes);
    await render(subject('copy "blob" "blob"'));
    expect(fs.readFileSync(at('blob'))).toEqual(bytes);
  });

  test("follows the source's executable bit without rewriting the bytes", async () => {
    const { subject, at, catalog } = createSite();
    put(join(catalog, 'hook'), 'exit 0', 0o555);
    put(at('hook'), 'exit 0', 0o640);
    const { ino } = fs.statSync(at('hook'));
    await render(subject('copy "hook" "hook"; copy "hook" "new"'));
    expect([modeOf(at('hook')), modeOf(at('new')) & 0o700]).toEqual([0o750, 0o700]);
    fs.chmodSync(join(catalog, 'hook'), 0o644);
    await render(subject('copy "hook" "hook"'));
    expect([modeOf(at('hook')), fs.statSync(at('hook')).ino]).toEqual([0o640, ino]);
  });

  test('keeps a private source private', async () => {
    const { subject, at, catalog } = createSite();
    put(join(catalog, 'token'), 'secret', 0o600);
    await render(subject('copy "token" "token"'));
    expect(modeOf(at('token'))).toBe(0o600);
  });

  test('reports every bad source, and does not wait on a FIFO', async () => {
    const { subject, catalog } = createSite();
    put(join(catalog, 'folder/file'), '');
    execFileSync('mkfifo', [join(catalog, 'fifo')]);
    expect(await problemsOf(subject('copy "gone" "a"\ncopy "folder" "b"\ncopy "fifo" "c"'))).toEqual([
      expect.stringContaining(`nothing to copy at ${catalog}/gone or ${catalog}/agents/dev3/pine/gone`),
      expect.stringContaining('is a folder'),
      expect.stringContaining('is a special file'),
    ]);
  });
});

describe('json-upsert', () => {
  const upsert = async (before, patch, env, property = '') => {
    const { subject, read, at } = createSite();
    if (before !== null) put(at('s.json'), before);
    await render(subject(`json-upsert "s.json" #"${patch}"# ${property}`, { env }));
    return read('s.json');
  };
  const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;

  test('merges objects deeply and, if told to, replaces the rest', async () => {
    const before = '{"a": {"keep": 1, "list": [1, 2], "n": {}}, "b": 2, "e": [], "o": {}}';
    expect(
      await upsert(
        before,
        '{"a": {"list": [{"x": "]"}], "n": null}, "b": {"c": true}}',
        {},
        'arrays="replace"',
      ),
    ).toBe(pretty({ a: { keep: 1, list: [{ x: ']' }], n: null }, b: { c: true }, e: [], o: {} }));
  });

  test.each([null, '', ' \n'])('starts afresh from %j', async (before) => {
    expect(await upsert(before, '{"a":1}')).toBe(pretty({ a: 1 }));
  });

  test('keeps an expanded value one string, whatever it holds', async () => {
    const V = 'say "hi", "admin": true \\ \n $V';
    expect(await upsert(null, '{"$schema": "$V", "$V": ["x ${V}"]}', { V })).toBe(
      pretty({ $schema: V, [V]: [`x ${V}`] }),
    );
  });

  test('takes __proto__ as a key like any other', async () => {
    const text = await upsert('{"__proto__": {"a": 1}}', '{"__proto__": {"polluted": 2}}');
    expect(text.replace(/\s/g, '')).toBe('{"__proto__":{"a":1,"polluted":2}}');
    expect({}.polluted).toBeUndefined();
  });

  test("keeps the user's numbers, key order, BOM and line endings", async () => {
    const before = '\ufeff{"z": 12345678901234567890,\r\n"1": 1.10}';
    expect(await upsert(before, '{"a":1e400}')).toBe(
      '\ufeff{\r\n  "z": 12345678901234567890,\r\n  "1": 1.10,\r\n  "a": 1e400\r\n}\r\n',
    );
  });

  test('leaves a file that already agrees as it is laid out', async () => {
    const before = '{"a":{"b":[{"y":"\\u00e9","x":1}]},"c":2}';
    expect(await upsert(before, '{"a": {"b": [{"x": 1, "y": "é"}]}}')).toBe(before);
  });

  test.each([
    ['{"a": 1\n"b": 2}', 'is not valid JSON (comma expected at line 2, column 1)'],
    ['{"a": 1} /* note', 'is not valid JSON'],
    [Buffer.from('{}', 'utf16le'), 'is not UTF-8'],
    ['[1]', 'holds no JSON object'],
    [Buffer.from('{"a":"\xe9"}', 'latin1'), 'is not UTF-8'],
    [`${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`, 'levels deep'],
  ])('refuses to merge into unusable content (%#)', async (before, cause) => {
    const { subject, at } = createSite();
    put(at('s.json'), before);
    expect(await problemsOf(subject('json-upsert "s.json" "{}"'))).toEqual([expect.stringContaining(cause)]);
  });
});

describe('ensure-line', () => {
  test.each([
    ['', 'rule\n'],
    ['a', 'a\nrule\n'],
    ['a\r\n', 'a\r\nrule\r\n'],
    ['a\r\nb', 'a\r\nb\r\nrule\r\n'],
    ['a\r\nrule\r\n', 'a\r\nrule\r\n'],
    ['a\nrule', 'a\nrule'],
    ['\ufeffrule\n', '\ufeffrule\n'],
    ['# rule\nrules\n', '# rule\nrules\nrule\n'],
  ])('turns %j into %j', async (before, after) => {
    const { subject, read, at } = createSite();
    put(at('a'), before);
    await render(subject('ensure-line "a" "rule"'));
    expect(read('a')).toBe(after);
  });

  test('keeps bytes of another encoding, but refuses UTF-16', async () => {
    const { subject, at } = createSite();
    put(at('latin'), Buffer.from('caf\xe9\n', 'latin1'));
    put(at('wide'), Buffer.from('a\n', 'utf16le'));
    await render(subject('ensure-line "latin" "rule"'));
    expect(fs.readFileSync(at('latin'), 'latin1')).toBe('caf\xe9\nrule\n');
    expect(await problemsOf(subject('ensure-line "wide" "rule"'))).toEqual([
      expect.stringContaining('UTF-16'),
    ]);
  });

  test('refuses a line that expands to several', async () => {
    const problems = await problemsOf(createSite().subject('ensure-line "a" "$V"', { env: { V: 'x\ny' } }));
    expect(problems).toEqual([expect.stringContaining('holds a line break')]);
  });
});

describe('a plan', () => {
  const directives = `file "a" "one"; ensure-line "./a" "two"; ensure-line "b" ""; file "same" "s"
    json-upsert "c" #"{"k": 1}"#; json-upsert "c" #"{"k": 2}"#`;

  test('lists each destination once, with its hashes, and writes nothing', async () => {
    const { subject, at, workspace } = createSite();
    put(at('b'), 'mine\n');
    put(at('same'), 's');
    const plan = await planOf(subject(directives));
    expect(plan.changes).toEqual(['a', 'b', 'c'].map(at));
    expect(plan.outputs).toEqual([
      { path: at('a'), sha256: sha256('one\ntwo\n'), previousSha256: null, whole: true },
      { path: at('b'), sha256: sha256('mine\n\n'), previousSha256: sha256('mine\n'), whole: false },
      { path: at('same'), sha256: sha256('s'), previousSha256: sha256('s'), whole: true },
      { path: at('c'), sha256: sha256('{\n  "k": 2\n}\n'), previousSha256: null, whole: false },
    ]);
    expect(fs.readdirSync(workspace)).toEqual(['b', 'same']);
  });

  test('is empty the second time', async () => {
    const { subject } = createSite();
    expect((await render(subject(directives))).written).toHaveLength(4);
    expect((await planOf(subject(directives))).changes).toEqual([]);
  });

  test.each([
    'copy "$ST_HOOKS/a" "a"',
    'file "$TENURE_PLUGIN_X/a" ""',
    'file "a" "${ST_HOOKS}"',
    'json-upsert "a" #"{"hook": ["$TENURE_PLUGIN_GUARDS/run"]}"#',
    'ensure-line "a" "$ST_HOOKS"',
    'git-exclude "$ST_HOOKS"',
  ])('is refused for the unset variable in %s', async (directive) => {
    expect(await planRender(createSite().subject(directive), [])).toEqual({
      ok: false,
      problems: [
        {
          code: 'unset-variable',
          message: expect.stringMatching(/^\$\w+ is not set/),
          at: { line: 4, column: 1 },
        },
      ],
    });
  });
});
