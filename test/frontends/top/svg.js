const [CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, MARGIN] = [8.4, 18, 14, 13.5, 12];
const [PAPER, INK] = ['#16181d', '#d8dbe2'];
const NAMED = ['#16181d', '#f2706f', '#7fcf8a', '#e8c46c', '#76a9f5', '#c792ea', '#68cdd8', '#d8dbe2'];

function colourOf(index) {
  if (index < 16) return index === 8 ? '#737985' : NAMED[index % 8];
  const level = (place) => Math.floor((index - 16) / place) % 6;
  const parts = [36, 6, 1].map((place) =>
    index >= 232 ? 8 + 10 * (index - 232) : level(place) && 55 + 40 * level(place),
  );
  return `rgb(${parts})`;
}

/** A row's cells in runs of one style. Any but ASCII stands alone, since a font may give it another width. */
function runsOf(line) {
  const runs = [];
  for (let column = 0; column < line.length; column += 1) {
    const cell = line.getCell(column);
    const colours = [
      cell.isFgDefault() ? INK : colourOf(cell.getFgColor()),
      cell.isBgDefault() ? PAPER : colourOf(cell.getBgColor()),
    ];
    const [ink, paper] = cell.isInverse() ? colours.reverse() : colours;
    const style = `fill="${ink}"${cell.isBold() ? ' font-weight="bold"' : ''}${cell.isDim() ? ' opacity=".6"' : ''}`;
    const text = cell.getChars() || ' ';
    const last = runs.at(-1);
    const joins = last && (/^[ -~]+$/.test(last.text + text) || /^(─+|╌+)$/.test(last.text + text));
    if (joins && last.style === style && last.paper === paper) last.text += text;
    else runs.push({ column, text, style, paper });
  }
  return runs;
}

/** A picture of what an emulated terminal shows, in its palette of 256 colours. */
export function toSvg({ cols, rows, buffer: { active } }) {
  const across = (columns) => +(columns * CELL_WIDTH).toFixed(1);
  const shapes = Array.from({ length: rows }, (_, row) => {
    const y = row * CELL_HEIGHT;
    return runsOf(active.getLine(active.baseY + row)).flatMap(({ column, text, style, paper }) => {
      const size = `width="${across([...text].length) + 0.5}" height="${CELL_HEIGHT}"`;
      const words = [...text.matchAll(/\S+( \S+)*/g)].map(({ 0: part, index }) => {
        const escaped = part.replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
        return `<text x="${across(column + index)}" y="${y + BASELINE}" textLength="${across([...part].length)}" ${style}>${escaped}</text>`;
      });
      return paper === PAPER
        ? words
        : [`<rect x="${across(column)}" y="${y}" ${size} fill="${paper}"/>`, ...words];
    });
  });
  const [width, height] = [across(cols) + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<rect width="${width}" height="${height}" rx="8" fill="${PAPER}"/>
<g transform="translate(${MARGIN} ${MARGIN})" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="${FONT_SIZE}">
${shapes.flat().join('\n')}
</g>
</svg>
`;
}
