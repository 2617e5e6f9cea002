import './table.js';
import { BUILD, cacheCodeOf, loadBundle } from '../../base/build-info.js';
import { isFailure, toFailure } from '../../base/result.js';
import { toPrintableJson } from '../../base/text.js';
import type { Variables } from '../../catalog/site.js';
import type * as Cluster from '../../cluster/api.js';
import { ENTRIES } from '../../operations/table/entry.js';
import { type Result, schemaOf } from '../../operations/table/operation.js';
import { readArguments } from './arguments.js';
import { type Arguments, type Command, loadCommand } from './command.js';
import { isGroup, splitCommandLine } from './command-name.js';
import { exitCodeOf } from './exit-code.js';
import { flagsOf, FOLLOW, hasSwitch } from './flags.js';
import { printError, writeOut } from './output.js';
import { usageError } from './parse.js';
import { runCommand } from './run.js';

/** Runs a command line and prints its answer. Gives the exit code. */
export async function dispatch(words: string[], shell: Variables = process.env): Promise<number> {
  // Only `serve` and Nomad run these two, so help lists neither.
  if (words[0] === 'serve-worker') return (await import('../web/worker/main.js')).runWorker();
  if (words[0] === 'cluster-node') {
    const { untilInterrupted } = await import('./format.js');
    return loadBundle<typeof Cluster>('cluster').runOnNode(words[1], untilInterrupted);
  }
  const { name, rest } = splitCommandLine(
    ENTRIES,
    words[0] === 'help' ? [...words.slice(1), '--help'] : words,
  );
  const flags = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  const isJson = flags.includes('--json');
  const finish = (result: Result, command?: Command): number => {
    if (isJson) writeOut(`${toPrintableJson(result, 2)}\n`);
    else if (isFailure(result)) printError(result);
    return exitCodeOf(result, command);
  };

  try {
    const isKnown = ENTRIES.has(name) || isGroup(ENTRIES, name) || name === '';
    if (!isKnown) throw (await import('./suggest.js')).unknownCommand(name);
    const command = ENTRIES.has(name) ? await loadCommand(name) : undefined;
    const own = command ? flagsOf(command) : {};
    if (hasSwitch(flags, own, '--version') && !own.version) {
      if (!isJson) writeOut(`${BUILD.version}\n`);
      return finish({ schema: 'tenure.version.v1', status: 'ok', version: BUILD.version } as Result);
    }
    const wantsHelp = hasSwitch(flags, own, '--help', '-h');
    if (wantsHelp || !command) {
      const { helpFor, overview } = await import('./help.js');
      const help = await (wantsHelp || name !== '' ? helpFor(name) : overview());
      if (!isJson) (wantsHelp ? process.stdout : process.stderr).write(`${help}\n`);
      if (!wantsHelp) throw usageError(name, 'A command is missing');
      return finish({ schema: 'tenure.help.v1', status: 'ok', help } as Result);
    }

    const args: Arguments = {
      ...readArguments(name, command, rest),
      shellVariables: isJson ? undefined : shell,
    };
    cacheCodeOf(name);
    const result = await runCommand(name, command, args);
    if (isFailure(result)) return finish(result);
    // A stream has no closing document.
    if (isJson && args.follow && command.flags?.follow === FOLLOW) return 0;
    if (!isJson) command.print(result, args);
    return finish(result, command);
  } catch (error) {
    return finish(toFailure(schemaOf(ENTRIES.has(name) ? name : 'usage'), error));
  }
}
