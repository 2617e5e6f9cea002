import operation, { type Explained } from '../../../operations/profiles/explain.js';
import { describeActivity } from '../../../runtime/activity/activity.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

type Fact = [name: string, value: string, rule?: string | null];

const quoted = (text: string): string => JSON.stringify(text);

function terminalFacts({
  title,
  progress,
  cursor,
  takesPastes,
  activity,
  conversationId,
}: Explained): Fact[] {
  return [
    ['title', quoted(title)],
    ...(progress === '' ? [] : [['progress', quoted(progress)] satisfies Fact]),
    ['cursor', `row ${cursor.row}, column ${cursor.column}, ${cursor.isVisible ? 'visible' : 'hidden'}`],
    ['pastes', takesPastes ? 'on' : 'off'],
    ['activity', describeActivity(activity)],
    ['resumes', conversationId ?? 'no conversation has been found'],
  ];
}

function profileFacts({ profile, isInUse, isReported, state, box, dialog, signs }: Explained): Fact[] {
  if (profile === null) return [['profile', 'none; write one in the profiles folder of the catalog']];
  const held =
    box && { nothing: 'empty', shell: 'takes shell commands', text: `holds ${quoted(box.text)}` }[box.holds];
  const matched = state?.line ? `, from ${quoted(state.line.trim())}` : '';
  return [
    ['profile', isInUse ? profile : `${profile}, which takes effect at the next restart`],
    [
      'state',
      state ? state.state + matched : isReported ? 'the program reports it' : 'no rule fits',
      state?.rule,
    ],
    [
      'box',
      box ? `rows ${box.firstRow} to ${box.lastRow}, column ${box.column}, ${held}` : 'no rule fits',
      box?.rule,
    ],
    ['dialog', dialog ? `${dialog.kind}: ${quoted(dialog.request)}` : 'no rule fits', dialog?.rule],
    ...(dialog?.options ?? []).map(({ label, effect, isSelected, rule }, index): Fact => [
      `option ${index + 1}`,
      `${effect}: ${quoted(label)}${isSelected ? ', selected' : ''}`,
      rule,
    ]),
    ...signs.map(({ name, text, rule }): Fact => ['sign', `${name}: ${quoted(text)}`, rule]),
  ];
}

export default defineCommand(operation, {
  print(result) {
    for (const [row, line] of result.lines.entries()) say(`${String(row).padStart(3)} |${line}`);
    for (const facts of [terminalFacts(result), profileFacts(result)]) {
      say('');
      for (const [name, value, rule] of facts) say(`${name.padEnd(10)}${value}${rule ? `  (${rule})` : ''}`);
    }
  },
});
