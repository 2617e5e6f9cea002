import { basename } from 'node:path';
import type { AdapterName } from '../spec/types.js';
import type { Adapter } from './adapter.js';
import { claude } from './claude.js';
import { codex } from './codex.js';

export const ADAPTERS: Record<AdapterName, Adapter> = { claude, codex };

/** The adapter for a program's path, or for its npm package as `npx` takes it. */
export function adapterNamed(word: string): Adapter | undefined {
  const name = basename(word)
    .replace(/@[^@]*$|\.(exe|js)$/, '')
    .replace(/^claude-code$/, 'claude');
  return Object.values(ADAPTERS).find((adapter) => adapter.name === name);
}

/** A task that inherited one of these would take itself for a part of another conversation. */
export function isConversationMarker(variable: string): boolean {
  return Object.values(ADAPTERS).some(({ markers }) => markers.test(variable));
}
