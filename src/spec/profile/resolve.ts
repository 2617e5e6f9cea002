import { errorAt, FILE_START, hasError } from '../diagnostics.js';
import type { ParsedSpec } from '../parsed.js';
import { excerpt } from '../quote.js';
import type { Diagnostic } from '../types.js';
import { type Profile, PROFILES_FOLDER } from './profile.js';

const PROFILE_PATH = new RegExp(`^${PROFILES_FOLDER}/([^/]+)\\.kdl$`);

/** Of the profile that a file at this place in a catalog would be. */
export function profileNameIn(relativePath: string | null): string | undefined {
  return PROFILE_PATH.exec(relativePath ?? '')?.[1];
}

/** What is wrong with a file as a profile, beyond what its bytes alone show. */
export function profileIssues(
  { profile, agents, issues = [], whyNoAgent }: ParsedSpec,
  relativePath: string | null,
  shippedNames: readonly string[],
): Diagnostic[] {
  const name = profileNameIn(relativePath);
  if (!profile)
    return name !== undefined && agents.length === 0 && !hasError(issues)
      ? [
          errorAt(
            whyNoAgent ?? FILE_START,
            `This file holds no profile; write profile ${excerpt(name)} { ... }.`,
          ),
        ]
      : [];
  const problem = hasError(issues) ? undefined : problemOf(profile.read, name, shippedNames);
  return problem === undefined ? [] : [errorAt(profile.at, problem)];
}

function problemOf(
  profile: Profile,
  name: string | undefined,
  shippedNames: readonly string[],
): string | undefined {
  if (name !== profile.name)
    return `A profile must lie at ${PROFILES_FOLDER}/${profile.name}.kdl in the catalog; move the file there.`;
  if (name === 'none') return 'adapter "none" means that there is no profile; choose another name.';
  const isShipped = shippedNames.includes(name);
  const problem = problemOfStates(profile, isShipped) ?? problemOfDialogs(profile);
  if (problem !== undefined || isShipped) return problem;
  if (!profile.boxes) return 'A new profile needs its input box; add box { first "^> " }.';
  if (profile.resume?.some((word) => word.includes('{id}')) && !profile.conversation)
    return 'Nothing says where {id} comes from; add a conversation node.';
  return undefined;
}

function problemOfStates({ states }: Profile, isShipped: boolean): string | undefined {
  if (!states) return undefined;
  const has = (...names: string[]): boolean => states.some(({ state }) => names.includes(state));
  if (!has('working') || !has('idle', 'done'))
    return isShipped
      ? 'These state nodes replace all the shipped ones, so a turn could not be followed; copy the others too.'
      : 'A turn could not be followed; write both state "working" "pattern" and state "idle".';
  const catchAll = states.findIndex(
    ({ when = [], unless, pastes }) =>
      !unless && !pastes && when.every((one) => one.pattern === '' && !one.in),
  );
  const [first, hidden] = catchAll < 0 ? [] : states.slice(catchAll);
  if (first && first.state !== 'idle' && first.state !== 'done')
    return `The state at ${first.at} fits any screen; give it a pattern.`;
  if (hidden)
    return `The state at ${first?.at} fits before the one at ${hidden.at} is tried; move it to the end.`;
  // The outcomes of a shipped program come from its transcript.
  if (!isShipped && !has('error'))
    return 'A failed turn would pass for done; add state "error" "pattern" for what the program then shows.';
  return undefined;
}

function problemOfDialogs({ dialogs = [] }: Profile): string | undefined {
  const useless = dialogs.find(
    ({ kind, options }) =>
      kind !== 'question' && !options.some(({ effect }) => effect === 'allow' || effect === 'deny'),
  );
  return (
    useless && `The dialog at ${useless.at} could not be answered; add an option with "allow" or "deny".`
  );
}
