import type { ShownDialog, ShownOption } from '../../adapters/screen.js';
import { type Choice, Refused } from '../keeper/protocol.js';

/** How to give one answer in one dialog. `row` counts the options from 0. */
export type Plan = { label: string } & (
  | { way: 'keys'; keys: string[]; isDenial: boolean; isReasonDue: boolean }
  | { way: 'pick'; row: number }
  | { way: 'type'; row: number; keys: string[]; text: string }
  | { way: 'tick'; rows: number[] }
);

export function refusal(message: string): Refused {
  return new Refused({ code: 'usage', message });
}

/** In a list that scrolls, the option for this answer may be yet to be seen. A text field is always the last. */
export function isOutOfView({ options, firstShown }: ShownDialog, choice: Choice): boolean {
  if (firstShown === undefined || options.some(({ effect }) => effect === 'text')) return false;
  return choice.kind === 'text' || (choice.kind === 'option' && Math.max(...choice.options) > options.length);
}

/** Goes by what each option does, since the same number means "No" in one dialog and "always" in the next. */
export function planAnswer({ kind, options, denyKeys }: ShownDialog, choice: Choice): Plan {
  const find = (isIt: (option: ShownOption) => boolean): (ShownOption & { row: number }) | undefined =>
    options.map((option, row) => ({ ...option, row })).find(isIt);
  switch (choice.kind) {
    case 'allow': {
      const once = find(({ effect }) => effect === 'allow');
      if (once) return pick(once);
      throw refusal(
        `${kind === 'question' ? 'it asks a question' : 'none of its options allows just once'}; choose with --option`,
      );
    }
    case 'deny': {
      const no = find(({ effect }) => effect === 'deny');
      if (kind === 'trust' && no && choice.reason === null) return pick(no);
      if (kind === 'trust') throw refusal('no model is there yet to hear a reason');
      if (no?.keysToType && choice.reason !== null)
        return { way: 'type', row: no.row, keys: no.keysToType, text: choice.reason, label: no.label };
      return {
        way: 'keys',
        keys: no?.keys ?? denyKeys ?? ['escape'],
        isDenial: true,
        isReasonDue: choice.reason !== null,
        label: no?.label ?? 'Cancel',
      };
    }
    case 'text': {
      const field = find(({ effect }) => effect === 'text');
      if (field?.keysToType && field.isTicked === undefined)
        return { way: 'type', row: field.row, keys: field.keysToType, text: choice.text, label: field.label };
      throw refusal(
        `it takes no text; ${kind === 'question' ? 'choose with --option' : 'use allow, or deny with --reason'}`,
      );
    }
    case 'option':
      return planOptions(options, choice.options);
  }
}

function planOptions(options: ShownOption[], numbers: number[]): Plan {
  const chosen = numbers.map((number) => {
    const option = options[number - 1];
    if (!option) throw refusal(`its options go from 1 to ${options.length}`);
    if (option.effect === 'text') throw refusal(`option ${number} needs words; give them with --text`);
    return { ...option, row: number - 1 };
  });
  const label = chosen.map((option) => option.label).join(', ');
  const [first, second] = chosen;
  if (first?.isTicked !== undefined) return { way: 'tick', rows: chosen.map(({ row }) => row), label };
  if (!first || second) throw refusal('it takes just one option');
  return pick(first);
}

function pick({ row, label, keys }: ShownOption & { row: number }): Plan {
  return keys
    ? { way: 'keys', keys, isDenial: false, isReasonDue: false, label }
    : { way: 'pick', row, label };
}
