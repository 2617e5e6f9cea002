export const DEFAULT_RESCAN_PERIODS = {};
