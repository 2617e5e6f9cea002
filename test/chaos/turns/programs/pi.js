export function boxOf(lines) {
  const top = lines.flatMap((line, row) => (/^──.*─$/.test(line) ? row : [])).at(-2);
  return top === undefined ? undefined : lines.slice(top + 1);
}

export const commands = [
  '/new',
  '/new',
  '/compact',
  '/session',
  '/model',
  '/name walk',
  '/clone',
  '/tree',
  '/reload',
];
export const tooMany = { status: 429 };
export const modeKeys = ['shift-tab'];
export const plans = {};
export const opensField = 'Other';
