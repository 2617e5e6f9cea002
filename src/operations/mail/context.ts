/* What an agent writes down for its later self, in `context/`: its present state, and its decisions. */

export const NOW = 'now.md';
export const PREVIOUS = 'now.previous.md';
export const DECISIONS = 'decisions';
