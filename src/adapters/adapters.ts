import { basename } from 'node:path';
import type { Adapter } from './adapter.js';
import { claude } from './claude/claude.js';
import { codex } from './codex/codex.js';
import type { AdapterName } from './names.js';

export const ADAPTERS: Record<AdapterName, Adapter> = { claude, codex };

/** The adapter for a program's path, or for its npm package as `npx` takes it. */
export function adapterNamed(word: string): Adapter | undefined {
  const name = basename(word).replace(/@[^@]*$|\.(exe|js)$/, '');
  return Object.values(ADAPTERS).find((adapter) => adapter.name === name || adapter.packageName === name);
}

/** A task that inherited one of these would take itself for a part of another conversation. */
export function isConversationMarker(variable: string): boolean {
  return Object.values(ADAPTERS).some(({ markers }) => markers.test(variable));
}

/** Whether a coding agent runs this process as a tool call. */
export function isToolCall(): boolean {
  return Object.values(ADAPTERS).some(({ toolCallVariables }) =>
    toolCallVariables.some((name) => process.env[name]),
  );
}
