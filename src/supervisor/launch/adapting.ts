import { daemonUsedBy } from '../../adapters/daemons.js';
import { isolated, recognise, recogniseTask } from '../../adapters/recognise.js';
import { inShell, simpleCommands } from '../../adapters/shell-words.js';
import { messageOf, TenureError } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import type { LaunchOrder } from '../../runtime/keeper/protocol.js';
import { type GateHold, resumeFailed } from '../../runtime/observe/hold.js';
import type { Unadapted } from './context.js';
import { equip } from './equipping.js';
import { helpText } from './help-text.js';
import { holdForBrokenProfile, ownProfileDigest } from './profile-gate.js';
import { type Continuation, planContinuation } from './resuming.js';
import { keepingProgramsAfterLogin } from './shipped-files.js';

/** What an adapter makes of a launch. */
export type Adapted = Pick<LaunchOrder, 'argv' | 'environment' | 'profile'> &
  Pick<LaunchOrder['claim'], 'adapter' | 'daemon'>;

export async function adapt(launch: Unadapted): Promise<Adapted | { hold: GateHold }> {
  const { site, busId, task, program, environment } = launch;
  const call = recognise(program, task.adapter, environment, task.profiles);
  const broken = holdForBrokenProfile(launch, call);
  if (broken) return { hold: broken };
  if (!call?.isAdapted) {
    const argv = 'argv' in program ? program.argv : inShell(program.command);
    const daemon = call ? daemonUsedBy(call.adapter, isolated(call, environment)) : null;
    return { argv, environment: [...environment], adapter: null, daemon };
  }

  const { adapter, args } = call;
  const own = new Map([...environment, ...call.assignments]);
  const isolation = adapter.isolation({ args, environment: own });
  const variables = [...Object.entries(adapter.profile.env ?? {}), ...isolation.variables].filter(
    ([name]) => !own.has(name),
  );
  const shownHelp = shellCommand(
    ...(launch.hasSecrets ? (recogniseTask(task)?.helpArgv ?? [adapter.name, '--help']) : call.helpArgv),
  );
  const readHelp = (): Promise<string | undefined> => helpText(launch, call.helpArgv, shownHelp);
  const lacks = async (word: string): Promise<boolean> =>
    launch.mayRunHelp && !(await readHelp())?.split(/[\s,=]+/).includes(word);

  // As in `. nvm.sh && claude`. The command names the program, so what is added does reach it.
  const isOutOfReach = async (): Promise<boolean> =>
    !call.isPlain && call.wrapper === undefined && (await readHelp()) === undefined;
  const resumeWord = adapter.profile.resume?.[0]?.replace(/=.*/s, '') ?? '';
  const isSure = adapter.isSureToResume && call.wrapper === undefined;
  const lacksResume = async (): Promise<boolean> =>
    !isSure && (await lacks(resumeWord)) && !(await isOutOfReach());

  let continuation: Continuation;
  const added: string[] = [];
  try {
    for (const flag of isolation.flags) if (!(await lacks(flag))) added.push(flag);
  } catch (error) {
    return { hold: { code: 'io', message: messageOf(error) } };
  }
  const isCompound = 'command' in program && simpleCommands(program.command).length > 1;
  if (
    isCompound &&
    task.adapter !== null &&
    added.length < isolation.flags.length &&
    (await readHelp()) === undefined
  ) {
    const message = `${call.helpArgv.at(-1)} fails without the rest of the command; put it all in a script that passes its arguments on`;
    return { hold: { code: 'io', message } };
  }
  // A release that lacks the flag has no daemon. If its help is another program's, nothing is known.
  const isBeforeDaemons =
    added.length < isolation.flags.length &&
    new RegExp(`^Usage: ${adapter.name}\\b`, 'm').test((await readHelp()) ?? '');
  try {
    continuation = await planContinuation(launch, call, own);
    if (continuation.resumed && (await lacksResume()))
      throw new TenureError('not-found', `${shownHelp} fails, or does not list ${resumeWord}`);
    added.push(...continuation.added);
    for (const option of continuation.addedIfListed ?? [])
      if (!(await lacks(option.replace(/=.*/s, '')))) added.push(option);
  } catch (error) {
    // A wrapper may hide the conversation or drop the flag. Such a command cannot resume, which is no fault unless it is asked to.
    const isHidden = error instanceof TenureError && error.code === 'unknown-transcript';
    const cannotResume =
      !task.asksToResume &&
      (task.adapter !== null || !call.isPlain || !adapter.arguments.canResume(args)) &&
      // A help that does not end shows nothing, so the launch is held.
      (isHidden || (await lacksResume().catch(() => false)));
    if (!cannotResume) return { hold: resumeFailed(site, busId, task.name, messageOf(error)) };
    continuation = await planContinuation({ ...launch, task: { ...task, conversation: 'fresh' } }, call, own);
  }

  const equipment = await equip(
    launch,
    adapter,
    { args, environment: new Map([...variables, ...own]) },
    lacks,
    shownHelp,
  );
  if ('hold' in equipment) return equipment;
  added.push(...equipment.words);

  const started = { args: [...added, ...args], environment: new Map([...variables, ...own]) };
  return {
    // The equipment has taken in what the command assigns to its variables, and must not be overridden by that.
    argv: call.withArguments(
      added,
      continuation.dropped,
      equipment.variables.map(([name]) => name),
    ),
    environment: [
      ...new Map([
        ...variables,
        ...(adapter.profile.loginShell ? keepingProgramsAfterLogin(site, environment) : environment),
        ...equipment.variables,
        ...(continuation.variables ?? []),
      ]),
    ],
    profile: adapter.profile,
    adapter: {
      name: adapter.name,
      arguments: added,
      variables,
      resumed: continuation.resumed?.id ?? null,
      isBeforeDaemons,
      profileDigest: ownProfileDigest(task, adapter.name),
      terms: continuation.terms,
    },
    daemon: isBeforeDaemons ? null : daemonUsedBy(adapter, started),
  };
}
