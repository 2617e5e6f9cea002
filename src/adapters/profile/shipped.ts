import type { Profile } from '../../spec/profile/profile.js';
import type { ShippedName } from '../names.js';

// The build fills this in with the files of profiles/, parsed.
declare const TENURE_PROFILES: string;

export const SHIPPED_PROFILES = JSON.parse(TENURE_PROFILES) as Record<ShippedName, Profile>;

/** A user's profile on top of the shipped one. Its dialogs and signs replace those of their own kind. */
export function mended(shipped: Profile, own: Profile): Profile {
  const { dialogs = [], signs = [] } = own;
  return {
    ...shipped,
    ...own,
    env: { ...shipped.env, ...own.env },
    arguments: { ...shipped.arguments, ...own.arguments },
    keys: { ...shipped.keys, ...own.keys },
    prompt: { ...shipped.prompt, ...own.prompt },
    dialogs: [
      ...dialogs,
      ...(shipped.dialogs ?? []).filter(({ kind }) => dialogs.every((one) => one.kind !== kind)),
    ],
    signs: [...signs, ...(shipped.signs ?? []).filter(({ name }) => signs.every((one) => one.name !== name))],
  };
}
