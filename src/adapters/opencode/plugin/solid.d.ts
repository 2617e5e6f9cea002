/** OpenCode lends its screen's own copy of Solid to a plugin that imports this name. */
declare module 'solid-js/store' {
  export const modifyMutable: (state: unknown[], modifier: unknown) => void;
  export const produce: (change: (state: unknown[]) => void) => unknown;
}
