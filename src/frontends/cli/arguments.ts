import { TenureError } from '../../base/errors.js';
import { parseDuration, parseSize } from '../../base/units.js';
import type { SiteOptions } from '../../catalog/site.js';
import type { StateOptions } from '../../operations/lifecycle/declare-state.js';
import { EDIT_FLAGS, type Flags, GLOBAL_FLAGS, type NoFlags } from './flags.js';

type All<Own> = Own & Omit<typeof GLOBAL_FLAGS, keyof Own>;
type Name<Own> = keyof All<Own> & string;
/** The flags that take a value. */
type Valued<Own> = { [N in Name<Own>]: All<Own>[N] extends { value: string } ? N : never }[Name<Own>];
type Value<Definition> = Definition extends { choices: readonly (infer Choice)[] } ? Choice : string;
type IfAbsent<Definition> = Definition extends { required: true } ? never : undefined;

/** A parsed command line. It answers only for the global flags and for those in `Own`. */
export class Arguments<Own extends Flags = NoFlags> {
  constructor(
    /** Makes this unfit for a helper that reads flags which the command does not define. */
    readonly definitions: Own,
    private readonly flags: Record<string, unknown>,
    readonly operands: string[],
  ) {}

  get site(): SiteOptions {
    const [catalog] = this.values('catalog');
    // A catalog that is named beats the variable.
    const cluster = this.flags.cluster === true || (catalog === undefined && isClusterSet());
    return { catalog, host: this.values('host')[0], ...(cluster && { cluster }) };
  }

  get json(): boolean {
    return this.flags.json === true;
  }

  /** The first operand, for a command that requires one. */
  get subject(): string {
    return this.operands[0] ?? '';
  }

  has(name: Name<Own>): boolean {
    return this.flags[name] !== undefined && this.flags[name] !== false;
  }

  text<N extends Valued<Own>>(name: N): Value<All<Own>[N]> | IfAbsent<All<Own>[N]> {
    return this.values(name)[0] as Value<All<Own>[N]>;
  }

  list<N extends Valued<Own>>(name: N): Value<All<Own>[N]>[] {
    return this.values(name) as Value<All<Own>[N]>[];
  }

  durationMs(name: Valued<Own>): number | undefined {
    return this.parsed(name, parseDuration, 'a time such as 500ms, 30s or 2m');
  }

  sizeBytes(name: Valued<Own>): number | undefined {
    return this.parsed(name, parseSize, 'a size such as 500MiB or 30GiB');
  }

  count(name: Valued<Own>): number | undefined {
    return this.parsed(
      name,
      (text) => (/^\d{1,15}$/.test(text) ? Number(text) : undefined),
      'a whole number',
    );
  }

  /** The one flag of these that was given, if any. */
  oneOf<N extends Name<Own>>(...names: N[]): N | undefined {
    const given = names.filter((name) => this.has(name));
    if (given.length <= 1) return given[0];
    throw new TenureError(
      'usage',
      `${given.map((name) => `--${name}`).join(' and ')} cannot be used together.`,
    );
  }

  /** For code that goes through all the flags by their definitions. */
  values(name: string): string[] {
    return [this.flags[name] ?? []].flat().map(String);
  }

  private parsed(
    name: string,
    parse: (text: string) => number | undefined,
    expected: string,
  ): number | undefined {
    const [text] = this.values(name);
    const value = text === undefined ? undefined : parse(text);
    if (text === undefined || value !== undefined) return value;
    throw new TenureError('usage', `--${name} takes ${expected}, not ${JSON.stringify(text)}.`);
  }
}

/** For a helper: the arguments of any command that defines at least these flags. */
export type Including<Some extends Flags> = Pick<Arguments<Some>, keyof Arguments>;

/** The options of a command that edits an agent's state. */
export function editOptions(args: Including<typeof EDIT_FLAGS>): StateOptions {
  return { expectSha256: args.text('expect-sha256'), lockTimeoutMs: args.durationMs('lock-timeout') };
}

function isClusterSet(): boolean {
  const value = process.env.TENURE_CLUSTER || '0';
  if (value === '0' || value === '1') return value === '1';
  throw new TenureError('usage', `TENURE_CLUSTER is ${JSON.stringify(value)}; set it to 1 or 0.`);
}
