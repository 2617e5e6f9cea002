// What the programs' plans and boxes are made of.
export const COLOURS = ['Red', 'Green', 'Blue'];
const options = COLOURS.map((label) => ({ label, description: 'A colour' }));

export const own = (name, input) => ({ own: { name, input } });
export const question = (number, more) => ({
  question: `Colour ${number}?`,
  header: 'Colour',
  options,
  ...more,
});
export const stall = (random) => ({ stallMs: random.between(300, 3000) });

/** A plan with two questions in one dialog, of which the second takes several options. */
export const twoQuestions = (tool, single, several) => ({
  weight: 1,
  asks: true,
  steps: ({ number }) => [
    own(tool, {
      questions: [
        question(number, single),
        question(number, { question: `Colour ${number} and more?`, header: 'More', ...several }),
      ],
    }),
  ],
});

/** The lines from the last that has the sign on, without that sign. */
export function fromSign(lines, sign) {
  const row = lines.findLastIndex((line) => sign.test(line));
  return row < 0 ? undefined : [lines[row].replace(sign, ''), ...lines.slice(row + 1)];
}
