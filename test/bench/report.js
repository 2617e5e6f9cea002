export function figure(value, unit) {
  return value === undefined ? '-' : `${value.toFixed(value < 2 ? 2 : value < 20 ? 1 : 0)} ${unit}`;
}

/** The cells for a ratio, its target, and whether that is met. */
export function verdict(value, base, target) {
  const ratio = value / base;
  const shown = Number.isNaN(ratio) ? '-' : `${ratio.toFixed(2)}x`;
  if (target === undefined) return [shown, '-', '-'];
  return [shown, `${target}x`, shown === '-' ? '-' : ratio <= target ? 'met' : 'MISSED'];
}

export function printTable(heading, rows) {
  const widths = heading.map((_, column) =>
    Math.max(...[heading, ...rows].map((row) => String(row[column]).length), 3),
  );
  const line = (row) => `| ${row.map((cell, column) => String(cell).padEnd(widths[column])).join(' | ')} |`;
  console.log(`\n${[heading, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n')}`);
}
