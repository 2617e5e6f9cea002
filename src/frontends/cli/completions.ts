import { TenureError } from '../../base/errors.js';
import { escapeControls } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { openSite, resolveSite, type Variables } from '../../catalog/site.js';
import { ENTRIES } from '../../operations/table/entry.js';
import { list, operand, required, toggle } from '../../operations/table/fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import { openPrompts } from '../../operations/turns/records.js';
import { terminalIn } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { waitingIn } from '../../runtime/prompts/settling.js';
import { isGroup, splitCommandLine } from './command-name.js';
import { loadCommand } from './command.js';
import { type Flag, flagsOf, GLOBAL_FLAGS, operandsOf } from './flags.js';

export interface Completions {
  status: 'ok';
  text: string;
}

// The scripts ask tenure for candidates and never evaluate them, so an id stays text.
const SCRIPTS = new Map([
  [
    'bash',
    `_tenure() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf '%q' "$candidate")")
  done < <("\${COMP_WORDS[0]}" completions --for -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _tenure tenure
`,
  ],
  [
    'zsh',
    `#compdef tenure
_tenure() {
  local -a candidates
  candidates=(\${(f)"$("\${(Q)words[1]}" completions --for -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _tenure ]]; then _tenure "$@"; else compdef _tenure tenure; fi
`,
  ],
]);

/** What the last of `typed` may become. */
async function complete(typed: string[], environment: Variables): Promise<string[]> {
  const current = typed.at(-1) ?? '';
  // Bash splits --flag=value into three words.
  const earlier = typed
    .slice(0, -1)
    .filter((word) => word !== '=')
    .flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  // A shell would show a candidate's controls as they are.
  return [...new Set(await candidatesAfter(earlier, current, environment))]
    .filter((word) => word.startsWith(current) && escapeControls(word) === word)
    .sort();
}

async function candidatesAfter(
  earlier: string[],
  current: string,
  environment: Variables,
): Promise<readonly string[]> {
  const { name, rest } = splitCommandLine(ENTRIES, earlier);
  const command = ENTRIES.has(name) ? await loadCommand(name) : undefined;
  const flags = { ...(command && flagsOf(command)), ...GLOBAL_FLAGS };
  const flagOf = (word = ''): Flag | undefined => (word.startsWith('--') ? flags[word.slice(2)] : undefined);
  const valueOf = (flag: string): string | undefined =>
    rest.includes(flag) ? rest[rest.indexOf(flag) + 1] : undefined;
  const named = { catalog: valueOf('--catalog'), host: valueOf('--host') };
  const readSpecs = (): Promise<Declarations> => discover(openSite(resolveSite(named, environment)));
  const ids = async (withTasks: boolean): Promise<string[]> => {
    const { all } = await readSpecs();
    const tasks = withTasks ? all.flatMap(({ agent }) => agent?.tasks ?? []) : [];
    return [...all.map(({ busId }) => busId), ...tasks.map(({ runtimeId }) => runtimeId)];
  };

  const previous = earlier.at(-1);
  if (rest.includes('--')) return [];
  if (previous === '--agent' || previous === '--task') return ids(previous === '--task');
  if (flagOf(previous)?.value) return flagOf(previous)?.choices ?? [];
  if (current.startsWith('-')) return Object.keys(flags).map((flag) => `--${flag}`);
  if (!command || isGroup(ENTRIES, name)) {
    const prefix = name === '' ? '' : `${name} `;
    return [...ENTRIES.keys()].flatMap((known) =>
      known.startsWith(prefix) ? (known.slice(prefix.length).split(' ')[0] ?? []) : [],
    );
  }
  const given = rest.filter((word, index) => !word.startsWith('-') && !flagOf(rest[index - 1])?.value);
  const operands = operandsOf(command).map(({ operand }) => operand);
  const operand =
    (operands[given.length] ?? operands.find((one) => /[>\]]\.\.\.$/.test(one)))?.replace(/[<>[\]]/g, '') ??
    '';
  if (operand.includes('task')) return ids(true);
  if (operand === 'id' || operand === 'host.identity') return ids(false);
  if (operand === 'prompt-id...')
    return waitingIn(openPrompts(terminalIn(await readSpecs(), given[0] ?? '')).list()).map(({ id }) => id);
  return operand.includes('|') ? operand.split('|') : [];
}

export default defineOperation({
  summary: 'Print a completion script for bash or zsh',
  effect: 'reads',
  onCluster: 'no-site',
  input: {
    shell: required(operand('<bash|zsh>', 'The shell, or with --for the first word')),
    words: list(operand('[WORDS...]', 'With --for, the other words')),
    for: toggle('Complete the words after -- instead; the scripts call this'),
  },

  async run(input, { environment }): Promise<Completions> {
    const words = [input.shell, ...(input.words ?? [])];
    const text = input.for
      ? (await complete(words, environment)).map((word) => `${word}\n`).join('')
      : SCRIPTS.get(words.join(' '));
    if (text === undefined) throw new TenureError('usage', 'There are completions for bash and for zsh.');
    return { status: 'ok', text };
  },
});
