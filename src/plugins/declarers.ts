import type { Declaration, Declarations } from '../catalog/declarations.js';

/** The agents whose specs take this plugin from the store. */
export function declarersOf(declarations: Declarations, name: string): Declaration[] {
  return declarations.all.filter(({ agent }) =>
    agent?.plugins.some((plugin) => plugin.name === name && plugin.path === null),
  );
}
