import { type Environment, expand } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import { recognise } from './recognise.js';
import { fieldsOf, simpleCommands } from './shell-words.js';

const ENDLESS_LOOP = /^(while (true|:|sleep .*|\[ 1 \])|until false)$/;
const SUBSTITUTION = /'[^']*'|\$\(([^()]*)\)/g;

/** Whether the task runs a coding agent for one job, which a second launch would do twice. */
export function runsOneShotCall({ program, adapter, env }: Task): boolean {
  if (!program || adapter === 'none') return false;
  const variables = new Map(env);
  const commands =
    'argv' in program
      ? withScript(
          program.argv.map((word) => expand(word, variables)),
          variables,
        )
      : commandsOf(program.command, variables);
  const named = commands.map((argv) => recognise({ argv }, null));
  const calls = named.some(Boolean) ? named : commands.slice(-1).map((argv) => recognise({ argv }, adapter));
  const last = calls.findLast(Boolean);
  if (!last?.adapter.isOneShot(last.args)) return false;
  // `claude --version` before a server starts is no job.
  return last === calls.at(-1) || calls.some((call) => call?.adapter.isModelJob(call.args));
}

/** All but those in an endless loop, which make the task a service. */
function commandsOf(script: string, variables: Environment): string[][] {
  const openLoops: boolean[] = [];
  return simpleCommands(script).flatMap((words) => {
    const line = words.map(({ text }) => text).join(' ');
    const statement = line.replace(/^((do|then|else|\{) )+/, '');
    if (/^(while|until|for) /.test(statement)) openLoops.push(ENDLESS_LOOP.test(statement));
    else if (statement === 'done') openLoops.pop();
    if (openLoops.includes(true)) return [];

    const written = words.map(({ start, end }) => script.slice(start, end));
    const substituted = [...written.join(' ').matchAll(SUBSTITUTION)].flatMap(([, inner]) =>
      inner ? commandsOf(inner, variables) : [],
    );
    const argv = words.flatMap(({ text }, index) => {
      const fields = fieldsOf(written[index] ?? '', variables);
      return Array.isArray(fields) ? fields : text;
    });
    return [...substituted, ...withScript(argv, variables)];
  });
}

function withScript(argv: string[], variables: Environment): string[][] {
  const shellAt = argv.findIndex((word) => /(^|\/)(ba|da|z)?sh$/.test(word));
  const flagAt = argv.findIndex((word, index) => index > shellAt && /^-[a-z]*c$/.test(word));
  return shellAt < 0 || flagAt < 0 ? [argv] : commandsOf(argv[flagAt + 1] ?? '', variables);
}
