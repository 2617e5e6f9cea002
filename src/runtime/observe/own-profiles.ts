import { ADAPTER_NAMES } from '../../adapters/names.js';
import { errnoOf, messageOf } from '../../base/errors.js';
import { listIfFolder } from '../../base/files.js';
import { describeIssue, errorsIn, type SpecFile } from '../../catalog/declarations.js';
import { isSpecName } from '../../catalog/walk.js';
import { errorAt, FILE_START } from '../../spec/diagnostics.js';
import { type OwnProfile, type Profile, PROFILES_FOLDER } from '../../spec/profile/profile.js';
import { profileNameIn } from '../../spec/profile/resolve.js';
import { excerpt } from '../../spec/quote.js';
import type { Diagnostic } from '../../spec/types.js';

/** The profiles of a catalog, and their files. A file there that declares agents is a spec like any other. */
export async function readOwnProfiles(
  catalog: string,
  readFile: (relativePath: string) => Promise<SpecFile | undefined>,
): Promise<{ profiles: OwnProfile[]; files: SpecFile[] }> {
  let names: string[];
  try {
    names = listIfFolder(`${catalog}/${PROFILES_FOLDER}`);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return { profiles: ADAPTER_NAMES.map((name) => ({ name, problem: messageOf(error) })), files: [] };
  }
  const profiles: OwnProfile[] = [];
  const files: SpecFile[] = [];
  for (const relativePath of names
    .filter((name) => isSpecName(name, false))
    .sort()
    .map((name) => `${PROFILES_FOLDER}/${name}`)) {
    const name = profileNameIn(relativePath);
    const file = name === undefined ? undefined : await readFile(relativePath);
    if (name === undefined || !file || file.nodes.length > 0) continue;
    const issues = errorsIn(file.issues).length > 0 ? file.issues : await clashesOf(file, profiles);
    const [error] = errorsIn(issues);
    files.push({ ...file, issues, impliedId: null });
    if (error) profiles.push({ name, problem: describeIssue(file.path, error) });
    else if (file.profile) profiles.push({ name, profile: file.profile });
  }
  return { profiles, files };
}

/** Only one profile may claim a command. */
async function clashesOf({ profile }: SpecFile, earlier: OwnProfile[]): Promise<Diagnostic[]> {
  const { SHIPPED_PROFILES } = await import('../../adapters/profile/shipped.js');
  const namesOf = ({ name, names }: Profile): string[] => names ?? [name];
  const others = [
    ...Object.values(SHIPPED_PROFILES),
    ...earlier.flatMap((own) => ('profile' in own ? own.profile : [])),
  ];
  for (const other of others.filter(({ name }) => name !== profile?.name)) {
    const taken = profile && namesOf(profile).find((name) => namesOf(other).includes(name));
    if (taken)
      return [
        errorAt(
          FILE_START,
          `${excerpt(taken)} belongs to the profile ${other.name}; change that one, in ${PROFILES_FOLDER}/${other.name}.kdl.`,
        ),
      ];
  }
  return [];
}
