import { basename } from 'node:path';
import { onePerOwner } from '../base/memory.js';
import type { OwnProfile, Profile } from '../spec/profile/profile.js';
import type { Adapter, AdapterCode } from './adapter.js';
import { claude } from './claude/claude.js';
import { codex } from './codex/codex.js';
import { copilot } from './copilot/copilot.js';
import { gemini } from './gemini/gemini.js';
import { ADAPTER_NAMES, isAdapterName, type ShippedName } from './names.js';
import { opencode } from './opencode/opencode.js';
import { pi } from './pi/pi.js';
import { isListed } from './profile/arguments.js';
import { assemble } from './profile/assemble.js';
import { mended, SHIPPED_PROFILES } from './profile/shipped.js';

const CODE: Record<ShippedName, AdapterCode> = { claude, codex, pi, opencode, copilot, gemini };

/** With the code that ships for its name, if any does. */
export function adapterOf(profile: Profile): Adapter {
  return assemble(profile, isAdapterName(profile.name) ? CODE[profile.name] : undefined);
}

export const ADAPTERS = Object.fromEntries(
  ADAPTER_NAMES.map((name) => [name, adapterOf(SHIPPED_PROFILES[name])]),
) as Record<ShippedName, Adapter>;
const SHIPPED = Object.values(ADAPTERS);

/** For what only code knows, such as the files of a stored conversation. */
export function adapterCalled(name: string): Adapter {
  return isAdapterName(name) ? ADAPTERS[name] : adapterOf({ name });
}

const withOwn = onePerOwner((profiles: OwnProfile[]) => [
  ...profiles.map((own) => {
    if (!('profile' in own)) return adapterCalled(own.name);
    return adapterOf(isAdapterName(own.name) ? mended(SHIPPED_PROFILES[own.name], own.profile) : own.profile);
  }),
  ...SHIPPED.filter(({ name }) => profiles.every((own) => own.name !== name)),
]);

/** The shipped adapters as a catalog's profiles change them, and those that they add. */
export function adaptersWith(profiles: OwnProfile[] | undefined): Adapter[] {
  return profiles ? withOwn(profiles) : SHIPPED;
}

/** The adapter for a program's path, or for its npm package as `npx` takes it. */
export function adapterNamed(word: string, adapters = SHIPPED): Adapter | undefined {
  const name = basename(word).replace(/@[^@]*$|\.(exe|js)$/, '');
  return adapters.find(({ names }) => names.includes(name));
}

/** A task that inherited one of these would take itself for a part of another conversation. */
export function isConversationMarker(variable: string): boolean {
  return SHIPPED.some(({ profile }) => isListed(variable, profile.markers));
}

/** Whether a coding agent runs this process as a tool call. */
export function isToolCall(): boolean {
  return SHIPPED.some(({ profile }) => profile.toolCallMarkers?.some((name) => process.env[name]));
}
