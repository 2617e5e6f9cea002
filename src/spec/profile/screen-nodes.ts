import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { type NodeReader, readBlock } from '../nodes/block.js';
import * as fields from '../nodes/fields.js';
import type { Diagnostic } from '../types.js';
import {
  type BoxRule,
  type Condition,
  CURSORS,
  DIALOG_KINDS,
  type DialogRule,
  EFFECTS,
  KINDS,
  LISTS,
  type OptionRule,
  type SignRule,
  SIGNS,
  type StateRule,
  STATES,
} from './profile.js';
import { asFlag, asKeys, readKeys, type Reading } from './values.js';

/* The nodes of a profile that say how to read a terminal. */

type Conditional = Pick<StateRule, 'when' | 'unless'>;
type Readers<Rule> = Record<string, NodeReader<Rule>>;

const WHERE = ['in', 'last'];
const LONGEST_WAIT_MS = 10_000;

/** Reads a rule's block, in which `when` and `unless` may stand beside its own nodes. */
function readRule<Rule extends Conditional>(
  node: KdlNode,
  reading: Reading,
  rule: Rule,
  own: Readers<Rule>,
  issues: Diagnostic[],
): Rule {
  const conditionOf = (child: KdlNode): Condition => {
    const example = `${child.name} "pattern" in="below-box"`;
    const properties = fields.checkShape(child, { example, values: [1, 1], properties: WHERE });
    return reading.condition(child.values[0] as KdlValue, properties);
  };
  const readers: Readers<Rule> = {
    ...own,
    when: (child) => (rule.when ??= []).push(conditionOf(child)),
    unless: (child) => (rule.unless ??= []).push(conditionOf(child)),
  };
  const repeatable = ['when', 'unless', 'option'];
  readBlock(node, { where: `in a ${node.name}`, readers, repeatable, isStrict: true }, rule, issues);
  return rule;
}

function patternReaders<Name extends string>(
  reading: Reading,
  names: Name[],
): Readers<Partial<Record<Name, string | undefined>>> {
  return Object.fromEntries(
    names.map((name): [string, NodeReader<Partial<Record<Name, string | undefined>>>] => [
      name,
      (node, rule) => (rule[name] = reading.onlyPattern(node)),
    ]),
  );
}

export function readState(node: KdlNode, reading: Reading, issues: Diagnostic[]): StateRule {
  const properties = fields.checkShape(node, {
    example: 'state "working" "esc to cancel" in="above-box"',
    values: [1, 2],
    properties: [...WHERE, 'kind', 'after', 'pastes'],
    block: true,
  });
  const [name, shown] = node.values as [KdlValue, KdlValue?];
  const [kind, after] = [properties.get('kind'), properties.get('after')];
  const rule: StateRule = {
    at: reading.placeOf(node),
    state: fields.asChoice(name, 'state', [...STATES]),
    when: shown && [reading.condition(shown, properties)],
    kind: kind && fields.asChoice(kind, 'kind', [...KINDS]),
    afterMs:
      after &&
      fields.readDurationMs({ ...node, name: 'after', values: [after], properties: [], children: [] }),
    pastes: asFlag(properties.get('pastes'), 'pastes'),
  };
  if (after && (rule.afterMs ?? 0) > LONGEST_WAIT_MS)
    throw new fields.FieldError(after.at, 'after may be at most "10s".');
  readRule(node, reading, rule, {}, issues);
  if (
    !shown &&
    (WHERE.some((one) => properties.has(one)) || (rule.state !== 'idle' && node.children.length === 0))
  )
    throw new fields.FieldError(
      node.at,
      `This state needs a pattern; write state "${rule.state}" "pattern".`,
    );
  return rule;
}

export function readSign(node: KdlNode, reading: Reading, issues: Diagnostic[]): SignRule {
  const example = 'sign "refusal" "^Unknown command" in="entry"';
  const properties = fields.checkShape(node, { example, values: [2, 2], properties: WHERE, block: true });
  const [name, shown] = node.values as [KdlValue, KdlValue];
  const rule: SignRule = {
    at: reading.placeOf(node),
    name: fields.asChoice(name, 'sign', [...SIGNS]),
    when: [reading.condition(shown, properties)],
  };
  return readRule(node, reading, rule, {}, issues);
}

export function readBox(node: KdlNode, reading: Reading, issues: Diagnostic[]): BoxRule {
  fields.checkShape(node, { example: 'box { first "^> " }', block: true });
  if (!node.children.some(({ name }) => name === 'first'))
    throw new fields.FieldError(node.at, 'A box needs the start of its first line; add first "^> ".');
  return readRule<BoxRule>(
    node,
    reading,
    { at: reading.placeOf(node), first: '' },
    {
      ...patternReaders(reading, ['first', 'next', 'frame', 'hint', 'shell']),
      above: (child, box) => (box.above = reading.patterns(child, 4)),
      end: (child, box) => (box.end = reading.patterns(child, 4)),
      'at-top': (child, box) => (box.atTop = fields.readFlag(child)),
      column: (child, box) => (box.column = fields.readCount(child)),
      gap: (child, box) => (box.gap = fields.readCount(child)),
      cursor: (child, box) => (box.cursor = fields.readChoice(child, [...CURSORS])),
      bright: (child, box) => (box.bright = fields.readFlag(child)),
    },
    issues,
  );
}

export function readDialog(node: KdlNode, reading: Reading, issues: Diagnostic[]): DialogRule {
  fields.checkShape(node, {
    example: 'dialog "permission" { heading "^Allow" }',
    values: [1, 1],
    block: true,
  });
  const kind = fields.asChoice(node.values[0] as KdlValue, 'dialog', [...DIALOG_KINDS]);
  const has = (...names: string[]): boolean => node.children.some(({ name }) => names.includes(name));
  if (!has('heading', 'when', 'reported'))
    throw new fields.FieldError(node.at, 'Any list would pass for this dialog; add heading "pattern".');
  if (kind !== 'question' && !has('option'))
    throw new fields.FieldError(node.at, 'This dialog could not be answered; add option "^Yes" "allow".');
  const rule = readRule<DialogRule>(
    node,
    reading,
    { at: reading.placeOf(node), kind, options: [] },
    {
      ...patternReaders(reading, [
        'frame',
        'inside',
        'top',
        'heading',
        'caption',
        'strip',
        'cut',
        'answered',
        'tick',
        'draft',
      ]),
      reported: (child, dialog) => (dialog.reported = fields.readChoice(child, [...KINDS])),
      'cut-at': (child, dialog) => (dialog.cutAt = fields.readCount(child)),
      'tick-keys': (child, dialog) => (dialog.tickKeys = readKeys(child)),
      'submit-keys': (child, dialog) => (dialog.submitKeys = readKeys(child)),
      wraps: (child, dialog) => (dialog.wraps = fields.readFlag(child)),
      detail: (child, dialog) => (dialog.detail = readDetail(child, reading)),
      list: (child, dialog) => (dialog.list = readList(child, reading)),
      option: (child, dialog) => dialog.options.push(readOption(child, reading)),
    },
    issues,
  );
  if (rule.list?.form === 'row' && rule.options.some(({ keys }) => !keys))
    throw new fields.FieldError(
      node.at,
      'A row does not show which option is selected; give each its keys="...".',
    );
  return rule;
}

function readDetail(node: KdlNode, reading: Reading): DialogRule['detail'] {
  const example = 'detail from="^ [$] "';
  const properties = fields.checkShape(node, { example, properties: ['between', 'from', 'strip'] });
  if (properties.has('between') === properties.has('from'))
    throw new fields.FieldError(node.at, `detail needs either between or from; write ${example}.`);
  const patternOf = (name: string): string | undefined => reading.optionalPattern(properties.get(name));
  return { between: patternOf('between'), from: patternOf('from'), strip: patternOf('strip') };
}

function readList(node: KdlNode, reading: Reading): DialogRule['list'] {
  const properties = fields.checkShape(node, {
    example: 'list "numbered" marks="›"',
    values: [1, 1],
    properties: ['marks', 'columns', 'wraps', 'strip', 'scrolls'],
  });
  const marks = properties.get('marks');
  return {
    form: fields.asChoice(node.values[0] as KdlValue, 'list', [...LISTS]),
    marks: marks && fields.asFilledText(marks, 'marks'),
    columns: asFlag(properties.get('columns'), 'columns'),
    wraps: asFlag(properties.get('wraps'), 'wraps'),
    scrolls: reading.optionalPattern(properties.get('scrolls')),
    strip: reading.optionalPattern(properties.get('strip')),
  };
}

function readOption(node: KdlNode, reading: Reading): OptionRule {
  const properties = fields.checkShape(node, {
    example: 'option "^Yes" "allow"',
    values: [2, 2],
    properties: ['keys', 'type', 'if', 'last', 'draft'],
  });
  const [label, effect] = node.values as [KdlValue, KdlValue];
  const [keys, type] = [properties.get('keys'), properties.get('type')];
  return {
    at: reading.placeOf(node),
    pattern: reading.pattern(label),
    effect: fields.asChoice(effect, "An option's effect", [...EFFECTS]),
    keys: keys && (fields.asFilledText(keys, 'keys'), asKeys(keys)),
    type: type && asKeys(type),
    if: reading.optionalPattern(properties.get('if')),
    last: asFlag(properties.get('last'), 'last'),
    draft: asFlag(properties.get('draft'), 'draft'),
  };
}
