export const MAX_SPEC_BYTES = 256 * 1024;
/** For blocks, for nested comments, and for the JSON of `json-upsert`. */
export const MAX_DEPTH = 32;
export const MAX_NAME_BYTES = 200;
export const MAX_REASON_BYTES = 160;
export const MIN_LOG_LIMIT_BYTES = 4 * 1024;
