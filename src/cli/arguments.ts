import { TenureError } from '../base/errors.js';
import { parseDuration, parseSize } from '../base/units.js';
import type { SiteOptions } from '../catalog/site.js';
import type { StateOptions } from '../lifecycle/declare-state.js';

/** A parsed command line, read with the type that each flag should have. */
export class Arguments {
  constructor(
    private readonly flags: Record<string, unknown>,
    readonly operands: string[],
  ) {}

  get site(): SiteOptions {
    return { catalog: this.text('catalog'), host: this.text('host') };
  }

  /** The flags of the commands that edit an agent's state. */
  get edit(): StateOptions {
    return {
      reason: this.text('reason'),
      expectSha256: this.text('expect-sha256'),
      lockTimeoutMs: this.durationMs('lock-timeout'),
    };
  }

  get json(): boolean {
    return this.has('json');
  }

  /** The first operand, for a command that requires one. */
  get subject(): string {
    return this.operands[0] ?? '';
  }

  has(name: string): boolean {
    return this.flags[name] !== undefined && this.flags[name] !== false;
  }

  text(name: string): string | undefined {
    return this.list(name)[0];
  }

  list(name: string): string[] {
    return [this.flags[name] ?? []].flat().map(String);
  }

  durationMs(name: string): number | undefined {
    return this.parsed(name, parseDuration, 'a time such as 500ms, 30s or 2m');
  }

  sizeBytes(name: string): number | undefined {
    return this.parsed(name, parseSize, 'a size such as 500MiB or 30GiB');
  }

  count(name: string): number | undefined {
    return this.parsed(
      name,
      (text) => (/^\d{1,15}$/.test(text) ? Number(text) : undefined),
      'a whole number',
    );
  }

  /** The one flag of these that was given, if any. */
  oneOf<Name extends string>(...names: Name[]): Name | undefined {
    const given = names.filter((name) => this.has(name));
    if (given.length <= 1) return given[0];
    throw new TenureError(
      'usage',
      `${given.map((name) => `--${name}`).join(' and ')} cannot be used together.`,
    );
  }

  private parsed(
    name: string,
    parse: (text: string) => number | undefined,
    expected: string,
  ): number | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : parse(text);
    if (text === undefined || value !== undefined) return value;
    throw new TenureError('usage', `--${name} takes ${expected}, not ${JSON.stringify(text)}.`);
  }
}
