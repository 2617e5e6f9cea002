import { TenureError } from '../base/errors.js';

/** What may be missing with one program. `reply` is a prompt's answer as text, and `answer` the command. */
export const ABILITIES = [
  'reply',
  'answer',
  'transcript',
  'usage',
  'resume',
  'sleep',
  'trust',
  'mcp',
  'gc',
] as const;
export type Ability = (typeof ABILITIES)[number];

/** Why each cannot be had, as a sentence without its full stop. */
export type Lacks = Partial<Record<Ability, string>>;

export function requireAbility({ lacks }: { lacks: Lacks }, ability: Ability): void {
  const why = lacks[ability];
  if (why !== undefined) throw new TenureError('usage', `${why}.`);
}
