import { messageOf } from '../../base/errors.js';
import { encodeKey, KEY_NAMES } from '../../base/keys.js';
import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { asChoice, asFilledText, asText, checkShape, FieldError } from '../nodes/fields.js';
import { excerpt } from '../quote.js';
import { MOST_PATTERN_WEIGHT, pattern, weightOf } from './pattern.js';
import { type Condition, REGIONS } from './profile.js';

const MOST_WORDS = 200;
const MOST_KEYS = 8;

/** What the readers of one profile share. `file` is how its rules name their place. */
export class Reading {
  private weight = 0;

  constructor(private readonly file: string) {}

  placeOf({ at }: KdlNode): string {
    return `${this.file}:${at.line}`;
  }

  pattern(entry: KdlValue): string {
    const source = asText(entry, 'A pattern');
    const wasLight = this.weight <= MOST_PATTERN_WEIGHT;
    this.weight += weightOf(source);
    if (wasLight && this.weight > MOST_PATTERN_WEIGHT)
      throw new FieldError(
        entry.at,
        `With this one, the patterns have more than ${MOST_PATTERN_WEIGHT} characters, repeats written out; use fewer or shorter ones.`,
      );
    // KDL reads "\b" as a backspace, and "\s" as a space.
    if (/[\0-\x1f]/.test(source))
      throw new FieldError(
        entry.at,
        'This pattern has a control character, which no line has; write it as a raw string, such as #"\\bword"#.',
      );
    if (/\\[pP]\{|\\u\{/.test(source))
      throw new FieldError(entry.at, 'A pattern takes no \\p{...} or \\u{...}; write the characters out.');
    try {
      pattern(source);
    } catch (error) {
      const cause = messageOf(error).split(': ').at(-1) ?? '';
      const fix = cause.includes('linear')
        ? 'has a lookaround, a backreference or counts that multiply to more than 16, which could make it slow; use unless, or + and *'
        : `is no regular expression: ${cause}`;
      throw new FieldError(entry.at, `The pattern ${excerpt(source)} ${fix}.`);
    }
    return source;
  }

  optionalPattern(entry: KdlValue | undefined): string | undefined {
    return entry && this.pattern(entry);
  }

  patterns(node: KdlNode, most: number): string[] {
    checkShape(node, { example: `${node.name} "^pattern"`, values: [1, most] });
    return node.values.map((entry) => this.pattern(entry));
  }

  onlyPattern(node: KdlNode): string {
    return this.patterns(node, 1).join();
  }

  condition(entry: KdlValue, properties: Map<string, KdlValue>): Condition {
    const [region, last] = [properties.get('in'), properties.get('last')];
    if (last && !(Number.isSafeInteger(last.value) && Number(last.value) > 0))
      throw new FieldError(last.at, 'last counts lines; write a number, such as last=3.');
    return {
      pattern: this.pattern(entry),
      in: region && asChoice(region, 'in', [...REGIONS]),
      last: last && Number(last.value),
    };
  }
}

export function readWords(node: KdlNode, least = 1): string[] {
  checkShape(node, { example: `${node.name} "word" "another"`, values: [least, MOST_WORDS] });
  return node.values.map((entry) => asFilledText(entry, `A word of ${node.name}`));
}

export function asFlag(entry: KdlValue | undefined, what: string): boolean | undefined {
  if (entry === undefined || typeof entry.value === 'boolean') return entry?.value as boolean | undefined;
  throw new FieldError(entry.at, `${what} must be #true or #false.`);
}

/** Their names, with spaces between them. */
export function asKeys(entry: KdlValue): string[] {
  const names = asText(entry, 'A key').split(' ').filter(Boolean);
  const unknown = names.find((name) => encodeKey(name, false) === undefined && !/^[!-~]$/.test(name));
  if (unknown !== undefined)
    throw new FieldError(
      entry.at,
      `There is no key ${excerpt(unknown)}; write a character, or ${KEY_NAMES}.`,
    );
  if (names.length > MOST_KEYS) throw new FieldError(entry.at, `Write at most ${MOST_KEYS} keys.`);
  return names;
}

export function readKeys(node: KdlNode): string[] {
  checkShape(node, { example: `${node.name} "escape"`, values: [1, MOST_KEYS] });
  return node.values.flatMap((entry) => (asFilledText(entry, 'A key'), asKeys(entry)));
}
