/** A flag's definition. yargs parses by it, help shows it, and `Arguments` takes its types from it. */
export interface Flag {
  /** Names the value in help, and says that the flag takes one. */
  value?: string;
  describe: string;
  alias?: string;
  /** May be given more than once. */
  repeats?: boolean;
  /** Takes all the words up to the next flag. */
  greedy?: boolean;
  /** Its value may be left out, and is then empty. */
  isValueOptional?: boolean;
  required?: boolean;
  choices?: readonly string[];
}

export type Flags = Record<string, Flag>;
export type NoFlags = Record<never, Flag>;

/** Not where text is due, or `-m "$body"` could end in help, with nothing sent and an exit code of 0. */
export function hasSwitch(words: string[], flags: Flags = {}, ...spellings: string[]): boolean {
  const takeText = Object.entries(flags).flatMap(([name, { value, alias }]) =>
    value === 'TEXT' ? [`--${name}`, `-${alias}`] : [],
  );
  return words.some((word, index) => spellings.includes(word) && !takeText.includes(words[index - 1] ?? ''));
}

export const GLOBAL_FLAGS = {
  catalog: {
    value: 'DIR',
    describe: 'The catalog (default: $CATALOG, else ~/.local/state/tenure/default/catalog)',
  },
  host: { value: 'NAME', describe: 'The host (default: $TENURE_HOST, else the short hostname)' },
  cluster: { describe: 'Act on the Nomad cluster at $NOMAD_ADDR, not on a catalog (or TENURE_CLUSTER=1)' },
  json: { describe: 'Print one JSON document' },
  help: { alias: 'h', describe: 'Show help' },
  version: { describe: 'Show the version' },
} as const satisfies Flags;

export const LOCK_FLAG = {
  'lock-timeout': { value: 'TIME', describe: 'How long to wait for the writer lock (default: 30s)' },
} as const satisfies Flags;

export const TIMEOUT_FLAG = {
  timeout: { value: 'TIME', describe: 'How long to wait (default: 60s)' },
} as const satisfies Flags;

export const OPEN_TIMEOUT_FLAG = {
  timeout: { value: 'TIME', describe: 'How long to wait (default: no limit)' },
} as const satisfies Flags;

export const REASON_FLAG = {
  reason: { value: 'TEXT', describe: 'Why; kept in the spec' },
} as const satisfies Flags;

export const EDIT_FLAGS = {
  'expect-sha256': { value: 'HEX', describe: 'Only if the spec has this digest' },
  ...LOCK_FLAG,
} as const satisfies Flags;

export const UNPROVEN_FLAG = {
  'accept-unproven': { describe: 'Go on although work that tenure cannot see may still run' },
} as const satisfies Flags;

export const INPUT_FLAGS = {
  spec: { value: 'FILE', describe: 'The spec; - is standard input' },
  bundle: { value: 'DIR', describe: 'A folder with agent.kdl and its assets' },
} as const satisfies Flags;

export const FOLLOW_FLAG = {
  follow: { alias: 'f', describe: 'Keep printing; with --json, one document a line' },
} as const satisfies Flags;

export const UNIT_FLAG = {
  name: { value: 'NAME', describe: 'Call the unit tenure-NAME.service, for a second catalog or host' },
} as const satisfies Flags;

export const AS_FLAG = {
  as: { value: 'NAME', describe: 'Who acts (default: $ST_AGENT)' },
} as const satisfies Flags;
