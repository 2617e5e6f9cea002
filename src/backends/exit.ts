export interface Exit {
  exitCode: number | null;
  signal: string | null;
  /** Why the spawn failed. */
  error: string | null;
}

export function describeExit({ exitCode, signal, error }: Exit): string {
  if (error !== null) return `failed to start: ${error}`;
  if (signal !== null) return `killed by ${signal}`;
  return exitCode === null ? 'ended, exit unrecorded' : `exited with ${exitCode}`;
}
