import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { collect, type NodeReader, readBlock } from '../nodes/block.js';
import * as fields from '../nodes/fields.js';
import type { Diagnostic } from '../types.js';
import { ARGUMENT_CLASSES, KEY_USES, type Profile, PROFILES_FOLDER } from './profile.js';
import { readBox, readDialog, readSign, readState } from './screen-nodes.js';
import { asFlag, readKeys, Reading, readWords } from './values.js';

const VARIABLE = /^[A-Za-z_]\w*$/;
const MOST_RULES = 100;

/** What a `profile` node says. `folder` is how its rules name where the file lies. */
export function readProfile(node: KdlNode, issues: Diagnostic[], folder = `${PROFILES_FOLDER}/`): Profile {
  const name = collect(issues, () => {
    fields.checkShape(node, { example: 'profile "name" { ... }', values: [1, 1], block: true });
    if (node.children.length > MOST_RULES)
      throw new fields.FieldError(node.at, `A profile may have ${MOST_RULES} nodes; use fewer.`);
    return fields.asName(node.values[0] as KdlValue, 'The name').text;
  });
  const profile: Profile = { name: name ?? '' };
  if (name === undefined) return profile;
  const reading = new Reading(`${folder}${name}.kdl`);
  const readers: Record<string, NodeReader<Profile>> = {
    title: (child) => (profile.title = fields.readLocated(child).text),
    names: (child) => (profile.names = readNames(child)),
    tested: (child) => (profile.tested = readVersion(child)),
    home: (child) => (profile.home = readHome(child)),
    env: (child) => (profile.env = readEnv(child)),
    markers: (child) => (profile.markers = readWords(child)),
    'tool-call-markers': (child) => (profile.toolCallMarkers = readWords(child)),
    'login-shell': (child) => (profile.loginShell = fields.readFlag(child)),
    arguments: (child) =>
      (profile.arguments = readLists(child, ARGUMENT_CLASSES, (list) => readWords(list, 0), issues)),
    resume: (child) => (profile.resume = readResume(child)),
    conversation: (child) => (profile.conversation = readConversation(child)),
    state: (child) => (profile.states ??= []).push(readState(child, reading, issues)),
    'dialogs-hide-box': (child) => (profile.dialogsHideBox = fields.readFlag(child)),
    sidebar: (child) => (profile.sidebar = readSidebar(child, reading)),
    box: (child) => (profile.boxes ??= []).push(readBox(child, reading, issues)),
    dialog: (child) => (profile.dialogs ??= []).push(readDialog(child, reading, issues)),
    entry: (child) => (profile.entry = readEntry(child, reading)),
    sign: (child) => (profile.signs ??= []).push(readSign(child, reading, issues)),
    keys: (child) => (profile.keys = readLists(child, KEY_USES, readKeys, issues)),
    prompt: (child) => (profile.prompt = readPrompt(child, reading, issues)),
  };
  const repeatable = ['state', 'box', 'dialog', 'sign'];
  readBlock(node, { where: 'in a profile', readers, repeatable, isStrict: true }, profile, issues);
  return profile;
}

function readLists<Name extends string>(
  node: KdlNode,
  names: readonly Name[],
  read: (child: KdlNode) => string[],
  issues: Diagnostic[],
): Partial<Record<Name, string[]>> {
  fields.checkShape(node, { example: `${node.name} { ${names[0]} "..." }`, block: true });
  const lists: Partial<Record<Name, string[]>> = {};
  const readers = Object.fromEntries(
    names.map((name) => [name, (child: KdlNode) => (lists[name] = read(child))]),
  );
  readBlock(node, { where: `in ${node.name}`, readers, isStrict: true }, lists, issues);
  return lists;
}

function readNames(node: KdlNode): string[] {
  const names = readWords(node);
  if (names.some((name) => /[/\s]/.test(name)))
    throw new fields.FieldError(
      node.at,
      'A name is that of a command or an npm package, with no folder or scope.',
    );
  return names;
}

function readResume(node: KdlNode): string[] {
  const words = readWords(node);
  const unknown = words
    .join(' ')
    .match(/\{\w+\}/g)
    ?.find((name) => name !== '{id}' && name !== '{folder}');
  if (unknown)
    throw new fields.FieldError(node.at, `Nothing is put in place of ${unknown}; write {id} or {folder}.`);
  return words;
}

function readVersion(node: KdlNode): string {
  const { text, at } = fields.readLocated(node);
  if (!/^\d+\.\d+\.\d+$/.test(text))
    throw new fields.FieldError(at, 'Write a version, such as tested "1.2.3".');
  return text;
}

function asVariable(text: string, { at }: Pick<KdlValue, 'at'>): string {
  if (VARIABLE.test(text)) return text;
  throw new fields.FieldError(at, "A variable's name has only letters, digits and underscores.");
}

function readHome(node: KdlNode): Profile['home'] {
  const example = 'home ".name" variable="NAME_HOME"';
  const variable = fields
    .checkShape(node, { example, values: [1, 1], properties: ['variable'] })
    .get('variable');
  return {
    path: fields.asFilledText(node.values[0] as KdlValue, 'home').replace(/^(~|\$HOME)\//, ''),
    variable: variable && asVariable(fields.asText(variable, 'variable'), variable),
  };
}

function readEnv(node: KdlNode): Record<string, string> {
  fields.checkShape(node, { example: 'env { NAME "value" }', block: true });
  return Object.fromEntries(
    node.children.map((child) => [asVariable(child.name, child), fields.readText(child)]),
  );
}

function readConversation(node: KdlNode): Profile['conversation'] {
  const example = 'conversation "sessions/*.json" pid="pid" id="session_id"';
  const properties = fields.checkShape(node, { example, values: [1, 1], properties: ['pid', 'id'] });
  const fieldOf = (name: string): string => {
    const given = properties.get(name);
    return given ? fields.asFilledText(given, name) : name;
  };
  const files = fields.asFilledText(node.values[0] as KdlValue, 'conversation');
  if (/\*[^/]*\*/.test(files)) throw new fields.FieldError(node.at, 'Each name in this path may have one *.');
  return { files, pid: fieldOf('pid'), id: fieldOf('id') };
}

function readSidebar(node: KdlNode, reading: Reading): Profile['sidebar'] {
  const example = 'sidebar "Version [0-9.]+$" width=40';
  const width = fields
    .checkShape(node, { example, values: [1, 1], properties: ['width'] })
    .get('width')?.value;
  if (!Number.isSafeInteger(width) || Number(width) < 1)
    throw new fields.FieldError(node.at, `A sidebar needs its width in columns; write ${example}.`);
  return { pattern: reading.pattern(node.values[0] as KdlValue), width: Number(width) };
}

function readEntry(node: KdlNode, reading: Reading): Profile['entry'] {
  const shape = { example: 'entry "^[•✕] "', properties: ['skip', 'wraps'] };
  const properties = fields.checkShape(node, { ...shape, values: [1, 1] });
  return {
    pattern: reading.pattern(node.values[0] as KdlValue),
    skip: reading.optionalPattern(properties.get('skip')),
    wraps: asFlag(properties.get('wraps'), 'wraps'),
  };
}

function readPrompt(node: KdlNode, reading: Reading, issues: Diagnostic[]): Profile['prompt'] {
  fields.checkShape(node, { example: 'prompt { refuse "!" }', block: true });
  const prompt: NonNullable<Profile['prompt']> = {};
  const readers: Record<string, NodeReader<typeof prompt>> = {
    refuse: (child) => (prompt.refuse = readWords(child, 0)),
    'space-before': (child) => (prompt.spaceBefore = readWords(child, 0)),
    shield: (child) => (prompt.shield = reading.onlyPattern(child)),
    'longest-paste': (child) => (prompt.longestPaste = Math.round(fields.readNumber(child, 350, [10, 1e6]))),
    'enter-after-ms': (child) => (prompt.enterAfterMs = fields.readNumber(child, 0, [0, 2000])),
    'exact-commands': (child) => (prompt.exactCommands = fields.readFlag(child)),
  };
  readBlock(node, { where: 'in prompt', readers, isStrict: true }, prompt, issues);
  return prompt;
}
