// The parts of the manual that come from the table of operations. `npm run manual` writes them.
import * as library from '../../src/index.js';
import { flagsOf, GLOBAL_FLAGS, loadCommand, operandsOf, SECTIONS } from '../support/commands.js';

/** A flag that so many commands describe in the same words is described once. */
const COMMON_FROM = 4;

export const commands = await Promise.all(
  SECTIONS.flatMap((section) => section.commands).map(async (name) => {
    const command = await loadCommand(name);
    return { name, ...command.operation, flags: flagsOf(command), operands: operandsOf(command) };
  }),
);

const onCluster = commands
  .filter(({ onCluster }) => !['local-only', 'no-site'].includes(onCluster))
  .map(({ name }) => name);

/** A man page starts each sentence on a new line. */
const sentence = (text) =>
  text
    .replace(/\. (?=[A-Z])/g, '.\n')
    .replaceAll('\\', '\\e')
    .replace(/\.?$/, '.');

function flagEntry([name, { alias, value, choices, isRequired, isList, greedy, describe }]) {
  const argument = value ? ` Ar ${value}` : '';
  return [
    `.It ${alias ? `Fl ${alias} , ` : ''}Fl -${name}${argument}`,
    sentence(describe),
    choices && `The choices are ${choices.join(', ')}.`,
    isRequired && 'Required.',
    isList && !greedy && 'May be repeated.',
  ]
    .filter(Boolean)
    .join('\n');
}

const manList = (entries) => ['.Bl -tag -width Ds', ...entries, '.El'].join('\n');

const everyFlag = commands.flatMap(({ flags }) => Object.entries(flags));
const timesUsed = (flag) => everyFlag.filter((other) => flagEntry(other) === flagEntry(flag)).length;
// One meaning for each name, so that "also takes --timeout" leaves no doubt.
const common = new Map(
  everyFlag
    .filter((flag) => timesUsed(flag) >= COMMON_FROM)
    .toSorted((one, other) => timesUsed(one) - timesUsed(other))
    .map((flag) => [flag[0], flagEntry(flag)]),
);
const isCommon = (flag) => common.get(flag[0]) === flagEntry(flag);

function commandEntry({ name, summary, flags, operands }) {
  const words = operands.map(({ operand }) => ` Ar ${operand}`).join('');
  const own = Object.entries(flags).filter((flag) => !isCommon(flag));
  const shared = Object.entries(flags).filter(isCommon);
  return [
    `.It Cm ${name}${words}`,
    sentence(summary),
    shared.length > 0 && `It takes\n.${shared.map(([flag]) => `Fl -${flag}`).join(' , ')} .`,
    own.length > 0 && manList(own.map(flagEntry)),
  ]
    .filter(Boolean)
    .join('\n');
}

function sectionEntry(section) {
  const members = commands.filter(({ name }) => section.commands.includes(name));
  return `.Ss ${section.title}\n${manList(members.map(commandEntry))}`;
}

const code = (text) => `\`${text}\``;

function functionRow({ name, input, events }) {
  const functions = Object.keys(library).filter((key) => library[key].command === name);
  const options = Object.entries({ ...input, ...events })
    .filter(([, { isInternal }]) => !isInternal)
    .map(([key, { isRequired }]) => (isRequired ? `**${code(key)}**` : code(key)));
  if (functions.length === 0) return [];
  return `| ${functions.toSorted().map(code).join(', ')} | ${code(name)} | ${options.join(', ')} |`;
}

export const PARTS = {
  'man/tenure.1': {
    'global flags': manList(Object.entries(GLOBAL_FLAGS).map(flagEntry)),
    'common flags': manList([...common.values()].toSorted()),
    commands: SECTIONS.map(sectionEntry).join('\n'),
    'cluster commands': `${onCluster.map((name) => `.Cm ${name}`).join(' ,\n')} .`,
  },
  'docs/reference/library.md': {
    functions: ['| Function | Command | Options |', '| - | - | - |', ...commands.flatMap(functionRow)].join(
      '\n',
    ),
  },
  'docs/reference/cluster.md': { commands: `${onCluster.map(code).join(', ')}.` },
};

/** Replaces what stands between the comments "generated: NAME" and "end of generated". */
export function fillIn(text, name, content) {
  const region = new RegExp(`(generated: ${name}\\b.*\\n)[^]*?(^.*end of generated)`, 'm');
  if (!region.test(text)) throw new Error(`There is no place for the generated part "${name}".`);
  return text.replace(region, (_, start, end) => `${start}${content}\n${end}`);
}
