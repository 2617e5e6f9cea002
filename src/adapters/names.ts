/* Apart from the adapters, so that help and short commands need not load those. */

/** Those that ship with tenure. A catalog's profiles may add more. */
export const ADAPTER_NAMES = ['claude', 'codex', 'pi', 'opencode', 'copilot', 'gemini'] as const;
export type ShippedName = (typeof ADAPTER_NAMES)[number];

export function isAdapterName(word: string | null | undefined): word is ShippedName {
  return ADAPTER_NAMES.some((name) => name === word);
}

/** For a message, as in "claude or codex". */
export function listAdapters(conjunction: 'and' | 'or', show = (name: string) => name): string {
  const shown = ADAPTER_NAMES.map(show);
  return `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}
