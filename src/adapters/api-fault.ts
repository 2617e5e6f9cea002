/** An API error that time may mend. `resetsAtMs` is null if the program does not say. */
export type ApiFault = ({ kind: 'error' } | { kind: 'limit'; resetsAtMs: number | null }) & {
  /** The program takes back a prompt that the model has not begun to answer. */
  dropsPrompt?: boolean;
};

const TIMED_OUT = 408;
const TOO_MANY_REQUESTS = 429;
const LATEST_DATE_MS = 8.64e15;

export function isPassingStatus(status: number): boolean {
  return status === TIMED_OUT || status === TOO_MANY_REQUESTS || status >= 500;
}

/** Both programs record seconds since 1970. */
export function toResetMs(seconds: unknown): number | null {
  return typeof seconds === 'number' && seconds > 0 && seconds * 1000 < LATEST_DATE_MS
    ? seconds * 1000
    : null;
}
