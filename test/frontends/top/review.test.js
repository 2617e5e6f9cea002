import { expect, test } from 'vitest';
import { AgentList } from '../../../src/frontends/top/agent-list.js';
import { Controls } from '../../../src/frontends/top/controls.js';

const OPTIONS = [
  { label: 'Yes', effect: 'allow' },
  { label: 'No', effect: 'deny' },
];

/** The controls over one agent that asks. `draw` gives the text of a picture. */
function asking(request, more) {
  const site = { host: 'dev3' };
  const terminal = { tag: 'launch' };
  const dialogs = { launch: { id: 'first', request, options: OPTIONS, ...more } };
  const fleet = { site, rows: [{ id: 'dev3.pine', site, terminal, terminals: [terminal], dialogs }] };
  const answers = [];
  const answer = async (decision, _, name, id) => (answers.push(`${decision} ${id}`), { text: name });
  const controls = new Controls(
    new AgentList(fleet),
    { offers: () => true, answer },
    { changed: () => undefined },
  );
  return {
    answers,
    controls,
    change: (fields) => (dialogs.launch = fields && { ...dialogs.launch, ...fields }),
    press: (keys) => [...keys].forEach((name) => controls.press({ name })),
    draw: (columns = 40, rows = 8) =>
      controls.dialog.review.draw({ columns, rows }).map((line) => line.map(({ text }) => text).join('')),
  };
}

test.each([
  ['a', 'allow'],
  ['d', 'deny'],
])('%s answers only what has been drawn, and only with y', (key, decision) => {
  const { press, draw, answers } = asking('rm x');
  press(`${key}y`);
  draw(40, 2);
  press('y');
  draw();
  press(`n${key}`);
  expect(answers).toEqual([]);
  draw();
  press('y');
  expect(answers).toEqual([`${decision} first`]);
});

test('a long request is allowed only once each line has been on the screen', () => {
  const lines = Array.from({ length: 30 }, (_, index) => `step ${index}`);
  const { press, draw, answers } = asking(lines.join('\n'));
  const drawn = [];
  press('a');
  while (answers.length === 0) {
    drawn.push(...draw());
    // More pages at once than can have been read.
    press('   y');
  }
  expect(drawn).toEqual(expect.arrayContaining(lines.map((line) => `│ ${line}`)));
});

test('a change of width starts the reading anew', () => {
  const { press, draw } = asking('x'.repeat(1000));
  press('a');
  draw(20);
  press(' ');
  expect([draw(20)[1], draw(30)[1]]).toEqual([`  ${'x'.repeat(18)}`, `│ ${'x'.repeat(28)}`]);
});

test('no character of a request is hidden or cut', () => {
  const { press, draw } = asking('ls\x1b[2K\r  rm\u202e\u200d 漢字漢字漢字漢字漢字漢字 end');
  press('a');
  const text = draw(21, 20)
    .slice(1, -3)
    .map((line) => line.slice(2))
    .join('');
  expect(text).toBe('ls\\u{1b}[2K\\u{d}  rm\\u{202e}\\u{200d} 漢字漢字漢字漢字漢字漢字 end');
});

test.each([[{ id: 'second' }], [{ request: 'rm -r /' }], [undefined]])(
  'a dialog that has become %j is not answered',
  (fields) => {
    const { press, draw, change, answers, controls } = asking('rm x');
    press('a');
    draw();
    change(fields);
    expect(draw().at(-1)).toContain('has changed');
    press('y');
    expect([answers, controls.notices]).toMatchObject([[], [{ isFailure: true }]]);
  },
);

test.each([
  [{ isPartial: true }, 'only in part'],
  [{ options: [] }, 'at its terminal'],
  [{ options: [{ label: 'Red', effect: 'choose' }] }, 'nothing to allow'],
])('a dialog with %j cannot be allowed', (more, why) => {
  const { press, controls } = asking('rm x', more);
  press('a');
  expect([controls.dialog, controls.notices[0].text]).toEqual([undefined, expect.stringContaining(why)]);
});
