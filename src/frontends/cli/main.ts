import { BUILD, cacheCodeOf } from '../../base/build-info.js';
import { type Failure, toFailure } from '../../base/result.js';
import { toPrintableJson } from '../../base/text.js';
import type { Result } from './command.js';
import { isGroup, splitCommandLine } from './command-name.js';
import { FOLLOW_FLAG, hasSwitch } from './flags.js';
import { flushOutput, printError, writeOut } from './output.js';
import { parseArguments, usageError } from './parse.js';
import { COMMANDS, loadCommand, schemaOf } from './registry.js';
import { isRunAsSt2 } from '../st2/name.js';

const EXIT_CODES = new Map([
  ['error', 1],
  ['failed', 1],
  ['incomplete', 1],
  ['invalid', 1],
  ['generation-conflict', 3],
  ['retirement-pending', 4],
  ['blocked', 5],
]);

function isFailure(result: Result): result is Failure {
  return result.status === 'error';
}

async function run(words: string[]): Promise<number> {
  // Only Nomad runs this, so help does not list it.
  if (words[0] === 'cluster-node') {
    const [{ loadCluster }, { untilInterrupted }] = await Promise.all([
      import('../../cluster/load.js'),
      import('./format.js'),
    ]);
    return loadCluster().runOnNode(words[1], untilInterrupted);
  }
  const { name, rest } = splitCommandLine(
    COMMANDS,
    words[0] === 'help' ? [...words.slice(1), '--help'] : words,
  );
  const flags = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  const isJson = flags.includes('--json');
  const finish = (result: Result): number => {
    if (isJson) writeOut(`${toPrintableJson(result, 2)}\n`);
    else if (isFailure(result)) printError(result);
    return isFailure(result) && result.code === 'usage' ? 2 : (EXIT_CODES.get(result.status) ?? 0);
  };

  try {
    const isKnown = COMMANDS.has(name) || isGroup(COMMANDS, name) || name === '';
    if (!isKnown) throw usageError('', `There is no command ${JSON.stringify(name)}`);
    const own = COMMANDS.has(name) ? (await loadCommand(name)).flags : undefined;
    if (hasSwitch(flags, own, '--version') && !own?.version) {
      if (!isJson) writeOut(`${BUILD.version}\n`);
      return finish({ schema: 'tenure.version.v1', status: 'ok', version: BUILD.version } as Result);
    }
    const wantsHelp = hasSwitch(flags, own, '--help', '-h');
    if (wantsHelp || !COMMANDS.has(name)) {
      const help = await (await import('./help.js')).helpFor(name);
      if (!isJson) (wantsHelp ? process.stdout : process.stderr).write(`${help}\n`);
      if (!wantsHelp) throw usageError(name, 'A command is missing');
      return finish({ schema: 'tenure.help.v1', status: 'ok', help } as Result);
    }

    const command = await loadCommand(name);
    const args = parseArguments(name, command, rest);
    cacheCodeOf(name);
    if (command.reach === 'cluster' && args.site.cluster)
      (await import('../../cluster/load.js')).loadCluster().endCallsOnSignals();
    const result = await command.run(args, COMMANDS);
    if (isFailure(result)) return finish(result);
    // A stream has no closing document.
    if (isJson && args.has('follow') && command.flags?.follow === FOLLOW_FLAG.follow) return 0;
    if (!isJson) command.print(result, args);
    const exitCode = finish(result);
    return command.exitCode?.(result) ?? exitCode;
  } catch (error) {
    return finish(toFailure(schemaOf(name), error));
  }
}

// If the event loop ever ran dry before a result, that must not pass for success.
process.exitCode = 1;
const start = isRunAsSt2()
  ? async (words: string[]) => (await import('../st2/main.js')).runAsSt2(words, run)
  : run;
void start(process.argv.slice(2)).then(async (exitCode) => {
  const isDelivered = await flushOutput();
  process.exit(isDelivered ? exitCode : exitCode || 1);
});
