export const MAX_SPEC_BYTES = 256 * 1024;
/** For blocks, for nested comments, and for the JSON of `json-upsert`. */
export const MAX_DEPTH = 32;
export const MAX_NAME_BYTES = 200;
export const MAX_REASON_BYTES = 160;
export const MIN_LOG_LIMIT_BYTES = 4 * 1024;
/** The most that Linux passes to a program: in one variable, and in all. */
export const MAX_VARIABLE_LENGTH = 128 * 1024;
export const MAX_EXPANDED_LENGTH = 6 * 1024 * 1024;
/** Anything less is a forgotten unit. */
export const MIN_MEMORY_BYTES = 1024 * 1024;
