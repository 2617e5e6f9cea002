/** The known name that `name` differs from only by case, `_` for `-`, and at most one slip of the hand. */
export function findIntended(name: string, known: readonly string[]): string | undefined {
  const plain = name.toLowerCase().replaceAll('_', '-');
  return known.includes(plain) ? plain : known.find((candidate) => isOneSlipApart(plain, candidate));
}

/** One character added, dropped or changed, or two neighbours swapped. */
function isOneSlipApart(typed: string, meant: string): boolean {
  if (Math.abs(typed.length - meant.length) > 1) return false;
  let common = 0;
  while (common < typed.length && typed[common] === meant[common]) common++;
  const a = typed.slice(common);
  const b = meant.slice(common);
  const swapped = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return swapped || a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1);
}
