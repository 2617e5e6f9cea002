import fc from 'fast-check';

const pick = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((pieces) => pieces.join(''));
const repeated = (part, maxLength, minLength = 0) =>
  fc.array(part, { minLength, maxLength }).map((pieces) => pieces.join(''));
const optional = (part) => fc.oneof(pick(''), part);

const space = pick(' ', ' ', ' ', '\t', '\u00a0', ' /* a { /* b */ */ ', '/**/', ' \\\n', ' \\ // c\r\n ');
const newline = pick('\n', '\n', '\r\n', '\r', '\u2028');
const gap = repeated(fc.oneof(space, newline, pick('// retired #true\n')), 2);

const escape = pick(
  '\\n',
  '\\"',
  '\\\\',
  '\\s',
  '\\t',
  '\\u{e9}',
  '\\u{1F600}',
  '\\u{10022}',
  '\\  ',
  '\\\n  ',
);
const plain = pick('a', ' ', '  ', '\t', 'é', '😀', '{', '}', ';', '//', '/*', '/-', '#', '=', "'");
const block = (piece, hashes) =>
  fc
    .tuple(pick('', '  ', '\t'), fc.array(repeated(piece, 4), { maxLength: 3 }), newline)
    .map(([indent, lines, end]) =>
      [`${hashes}"""`, ...[...lines, `"""${hashes}`].map((line) => indent + line)].join(end),
    );

const string = fc.oneof(
  pick('a', 'b', 'agent', '__proto__', 'é😀', '-', '--flag', 'a.b', '+x'),
  joined(pick('"'), repeated(fc.oneof(plain, escape), 4), pick('"')),
  joined(pick('##"'), repeated(fc.oneof(plain, pick('\\', 'x"x')), 4), pick('"##')),
  block(fc.oneof(plain, escape, pick('"x')), ''),
  block(fc.oneof(plain, pick('\\', '"x')), '#'),
);
// No hexadecimal: the second parser reads on past it, through a ";".
const scalar = pick('0', '-1', '+1_000', '1.10', '1e3', '0o17', '0b10', '#true', '#false', '#null', '#inf');
const annotation = fc.oneof({ weight: 5, arbitrary: pick('') }, pick('(t)', '( "t" ) '));
const value = joined(annotation, fc.oneof(string, scalar));
const entry = fc.oneof(value, joined(string, pick('=', ' = '), value));
const disabled = joined(optional(space), pick('/-'), gap);
const lead = fc.oneof({ weight: 4, arbitrary: space }, disabled);
const terminator = joined(optional(space), fc.oneof(newline, pick(';', '// c\n')));

const { nodes } = fc.letrec((tie) => ({
  nodes: joined(
    repeated(joined(gap, fc.oneof({ weight: 4, arbitrary: pick('') }, disabled), tie('node'), terminator), 3),
    gap,
  ),
  node: joined(
    annotation,
    string,
    repeated(joined(lead, entry), 3),
    fc.oneof(
      { maxDepth: 2 },
      pick(''),
      joined(pick('', ' ', '', ' /-', '/-{a} '), pick('{'), tie('nodes'), optional(string), pick('}')),
    ),
  ),
}));

/** KDL that uses all of the syntax, and means nothing. */
export const kdlText = nodes;

const STATE_NODES = ['retired #false', 'retired /* c */ #true', 'desired-state suspended \\\n reason="x"'];
const OTHER_NODES = [
  'host "h"',
  '/- retired #true',
  'env { A "}"; B 1 }',
  'meta { retired #true }',
  'name "é😀"',
];

/** A valid agent in any layout: its text, and its state node if it has one. */
export const agentText = fc
  .tuple(fc.shuffledSubarray(OTHER_NODES), fc.option(pick(...STATE_NODES)), fc.nat())
  .chain(([others, state, place]) => {
    const children = [...others, 'command "x"'];
    if (state) children.splice(place % (children.length + 1), 0, state);
    const body = children.flatMap((child, index) => [
      gap,
      pick(child),
      index === children.length - 1 ? optional(joined(terminator, gap)) : terminator,
    ]);
    const text = joined(
      pick('agent "pine"'),
      pick('', ' ', ' /-{ retired #true } '),
      pick('{'),
      ...body,
      pick('}'),
    );
    return fc.record({ text, state: pick(state) });
  });

export const anyText = fc.string({
  unit: fc.oneof(
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    plain,
    pick('"', '\\', '\n', '\x1b', '\u202e', '\ufeff', '\x85'),
  ),
});

const DEBRIS = [
  ...'{}();="#\\/*-\n\r 0\0“',
  '"""',
  '#"',
  '"#',
  '/-',
  '/*',
  '*/',
  '//',
  'true',
  '#null',
  '\\u{',
  '""',
];

/** `source` with a few cuts and insertions. */
export function mutated(source) {
  const change = fc.tuple(fc.nat(), fc.nat(3), optional(pick(...DEBRIS)));
  return fc.tuple(source, fc.array(change, { minLength: 1, maxLength: 3 })).map(([text, changes]) =>
    changes.reduce((current, [place, cut, added]) => {
      const characters = [...current];
      characters.splice(place % (characters.length + 1), cut, added);
      return characters.join('');
    }, text),
  );
}
