import type { McpServer } from '../adapters/adapter.js';
import type { Conversation } from '../adapters/conversations.js';
import { daemonUsedBy } from '../adapters/daemons.js';
import { inShell, isolated, recognise, recogniseTask } from '../adapters/recognise.js';
import { simpleCommands } from '../adapters/shell-words.js';
import type { LaunchOrder } from '../backends/keeper/protocol.js';
import { builtFile } from '../base/build-info.js';
import { messageOf, TenureError } from '../base/errors.js';
import { shellCommand } from '../base/text.js';
import type { Site } from '../catalog/paths.js';
import { type GateHold, resumeFailed } from '../observe/hold.js';
import type { Environment } from '../spec/expand.js';
import type { Program, Task } from '../spec/types.js';
import { helpText } from './help-text.js';
import { conversationToResume, refuseIfOpenElsewhere } from './resuming.js';
import { keepingProgramsAfterLogin } from './shipped-files.js';

/** What an adapter makes of a launch. */
export type Adapted = Pick<LaunchOrder, 'argv' | 'environment'> &
  Pick<LaunchOrder['claim'], 'adapter' | 'daemon'>;

export interface Unadapted {
  site: Site;
  busId: string;
  task: Task;
  /** Expanded. */
  program: Program;
  environment: Environment;
  cwd: string;
  /** If so, `program` may hold values from an env file, which no message may repeat. */
  hasSecrets: boolean;
  isDryRun: boolean;
  /** If not, nothing is run, and the program is taken to have every flag. */
  mayRunHelp: boolean;
}

/** It learns from the task's variables whom it acts for, so no text of the user's goes into a setting. */
function ownMcpServer(): McpServer {
  const args = [builtFile('tenure.cjs'), 'mcp'];
  return {
    name: 'tenure',
    command: process.execPath,
    args,
    variables: ['CATALOG', 'TENURE_HOST', 'ST_AGENT'],
  };
}

export async function adapt(launch: Unadapted): Promise<Adapted | { hold: GateHold }> {
  const { site, busId, task, program, environment, cwd } = launch;
  const call = recognise(program, task.adapter);
  if (!call?.isAdapted) {
    const argv = 'argv' in program ? program.argv : inShell(program.command);
    const daemon = call ? daemonUsedBy(call.adapter, isolated(call, environment)) : null;
    return { argv, environment: [...environment], adapter: null, daemon };
  }

  const { adapter, args } = call;
  const own = new Map([...environment, ...call.assignments]);
  const isolation = adapter.isolation({ args, environment: own });
  const variables = isolation.variables.filter(([name]) => !own.has(name));
  const shownHelp = shellCommand(
    ...(launch.hasSecrets ? (recogniseTask(task)?.helpArgv ?? [adapter.name, '--help']) : call.helpArgv),
  );
  const readHelp = (): Promise<string | undefined> => helpText(call.helpArgv, environment, cwd, shownHelp);
  const lacks = async (word: string): Promise<boolean> =>
    launch.mayRunHelp && !(await readHelp())?.split(/[\s,=]+/).includes(word);

  let conversation: Conversation | null;
  const added: string[] = [];
  try {
    for (const flag of isolation.flags) if (!(await lacks(flag))) added.push(flag);
  } catch (error) {
    return { hold: { code: 'io', message: messageOf(error) } };
  }
  const isCompound = 'command' in program && simpleCommands(program.command).length > 1;
  if (isCompound && added.length < isolation.flags.length && (await readHelp()) === undefined) {
    const message = `${call.helpArgv.at(-1)} fails without the rest of the command; put it all in a script that passes its arguments on`;
    return { hold: { code: 'io', message } };
  }
  // A release that lacks the flag has no daemon. If its help is another program's, nothing is known.
  const isBeforeDaemons =
    added.length < isolation.flags.length &&
    new RegExp(`^Usage: ${adapter.name}\\b`, 'm').test((await readHelp()) ?? '');
  try {
    conversation = conversationToResume(site, busId, task, call);
    const words = conversation ? adapter.resumeArguments(conversation, args, cwd) : [];
    if (conversation && !launch.isDryRun) refuseIfOpenElsewhere(conversation);
    if (words[0] !== undefined && (await lacks(words[0])))
      throw new TenureError('not-found', `${shownHelp} fails, or does not list ${words[0]}`);
    added.push(...words);
  } catch (error) {
    return { hold: resumeFailed(busId, task.name, messageOf(error)) };
  }

  const wiring = task.mcp ? adapter.mcpArguments(ownMcpServer(), args) : [];
  const [flag] = wiring[0]?.split('=') ?? [];
  if (flag !== undefined && (await lacks(flag)))
    return {
      hold: { code: 'io', message: `mcp #true needs ${flag}, but ${shownHelp} fails, or does not list it` },
    };
  added.push(...wiring);

  const started = { args: [...added, ...args], environment: new Map([...variables, ...own]) };
  return {
    argv: call.withArguments(added),
    environment: [
      ...variables,
      ...(adapter.usesLoginShell ? keepingProgramsAfterLogin(site, environment) : environment),
    ],
    adapter: {
      name: adapter.name,
      arguments: added,
      variables,
      resumed: conversation?.id ?? null,
      isBeforeDaemons,
    },
    daemon: isBeforeDaemons ? null : daemonUsedBy(adapter, started),
  };
}
