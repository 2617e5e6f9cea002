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
  const taken = profile.names?.find((other) => other !== name && shippedNames.includes(other));
  if (taken !== undefined)
    return `${excerpt(taken)} has a profile; to change it, write ${PROFILES_FOLDER}/${taken}.kdl.`;
  if (shippedNames.includes(name)) return undefined;
  if (!profile.boxes) return 'A new profile needs its input box; add box { first "^> " }.';
  const states = profile.states?.map(({ state }) => state) ?? ['working', 'idle'];
  if (!states.includes('working') || !(states.includes('idle') || states.includes('done')))
    return 'A turn could not be followed; write both state "working" "pattern" and state "idle".';
  if (profile.resume?.some((word) => word.includes('{id}')) && !profile.conversation)
    return 'Nothing says where {id} comes from; add a conversation node.';
  return undefined;
}
