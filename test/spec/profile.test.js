import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ADAPTERS, adaptersWith } from '../../src/adapters/adapters.js';
import { ADAPTER_NAMES } from '../../src/adapters/names.js';
import { profileInGuide } from '../support/profiles.js';
import { issuesOf, load } from './support.js';

const PATH = 'profiles/toy.kdl';
const toy = (body) => `profile "toy" {\n${body}\nbox { first "^> " }\n}\n`;
const screenOf = (lines, row, column = 2) => ({
  lines,
  cursor: { row, column, isVisible: true },
  isDim: () => false,
});

function adapterFrom(source, name) {
  expect(issuesOf(source, `profiles/${name}.kdl`)).toEqual([]);
  return adaptersWith([{ name, profile: load(source, `profiles/${name}.kdl`).profile }])[0];
}

test.each([
  ['sign "mode" "a(?=b)"', 'lookaround'],
  ['sign "mode" #"(a)\\1"#', 'backreference'],
  ['sign "mode" "a{17}"', 'more than 16'],
  ['sign "mode" "(a"', 'no regular expression'],
  ['sign "mode" "\\bword"', 'raw string'],
  [`sign "mode" "${'(.?){16}'.repeat(40)}"`, 'more than 4000 characters'],
  ['state "wroking" "x"', 'write "idle" or "working"'],
  ['resume "--resume" "{session_id}"', 'write {id} or {folder}'],
  ['conversation "a*b*.json"', 'one *'],
  ['state "working"', 'needs a pattern'],
  ['state "working" "x" in="tilte"', 'write "screen" or "title"'],
  ['dailog "permission"', 'write dialog'],
  ['dialog "permission" { option "^Yes" "allow" }', 'add heading'],
  ['dialog "permission" { heading "x" }', 'could not be answered'],
  ['keys { interrupt "Esc" }', 'no key "Esc"'],
])('%s is refused at its line', (body, words) => {
  expect(issuesOf(toy(body), PATH)).toMatchObject([
    { severity: 'error', line: 2, message: expect.stringContaining(words) },
  ]);
});

test.each([
  [toy(''), 'toy.kdl', 'must lie at profiles/toy.kdl'],
  [toy(''), 'profiles/other.kdl', 'must lie at profiles/toy.kdl'],
  ['// nothing yet\n', PATH, 'holds no profile'],
  ['profile "toy" {}', PATH, 'needs its input box'],
  [toy('state "working" "x"'), PATH, 'state "idle"'],
  [toy('state "working" "x"; state "idle"'), PATH, 'would pass for done'],
  [toy('resume "--resume={id}"'), PATH, 'add a conversation'],
  [toy('state "working" "x"; state "idle"; state "error" "y"'), PATH, 'move it to the end'],
  [toy('state "working" ""; state "idle"'), PATH, 'fits any screen'],
  [toy('dialog "trust" { heading "x"; option "Yes" "allow-always" }'), PATH, 'could not be answered'],
  ['profile "gemini" { state "working" "x" }', 'profiles/gemini.kdl', 'copy the others too'],
  [toy('') + toy(''), PATH, 'one profile'],
])('%j at %s cannot be used', (source, path, words) => {
  expect(issuesOf(source, path)).toMatchObject([
    { severity: 'error', message: expect.stringContaining(words) },
  ]);
});

test('a file in profiles/ that declares an agent is a spec', () => {
  expect(load('agent "pine" { host "dev3"; command "true" }', PATH)).toMatchObject({
    issues: [],
    nodes: [{ agent: { busId: 'dev3.pine' } }],
  });
});

test('a pattern that would backtrack for years gives its answer', () => {
  const { screen } = adapterFrom(toy('sign "mode" "^(a+)+$"; sign "stash" "(a*)*(a*)*b"'), 'toy');
  const view = screenOf(Array(40).fill(`${'a'.repeat(200)}!`), 0);
  expect([screen.readSign('mode', view), screen.readSign('stash', view)]).toEqual([undefined, undefined]);
  expect(screen.readSign('mode', screenOf(['aaa'], 0))).toEqual({ at: 'profiles/toy.kdl:2', text: 'aaa' });
});

test.each(ADAPTER_NAMES)('a copy of the shipped profile of %s is a valid one of your own', (name) => {
  const source = fs.readFileSync(new URL(`../../profiles/${name}.kdl`, import.meta.url), 'utf8');
  expect(adapterFrom(source, name).lacks).toEqual(ADAPTERS[name].lacks);
});

test("the guide's mended Codex finds the new box, and keeps all else", () => {
  const mended = adapterFrom(profileInGuide('codex'), 'codex');
  const view = screenOf(['• An answer', '', '❯ Ask Codex'], 2);
  expect(ADAPTERS.codex.screen.findInputBox(view)).toBeUndefined();
  expect(mended.screen.findInputBox(view)).toMatchObject({ at: 'profiles/codex.kdl:3', start: { row: 2 } });
  expect(mended.profile.dialogs).toEqual(ADAPTERS.codex.profile.dialogs);
  expect(mended.lacks).toEqual({});
});

test.each([
  [['--approval-mode', 'default'], false],
  [['-y', 'fix it'], true],
  [['-i', 'fix it'], false],
])("whether the guide's Qwen Code does one job with %j", (args, isOneShot) => {
  expect(adapterFrom(profileInGuide('qwen'), 'qwen').arguments.isOneShot(args)).toBe(isOneShot);
});

test('patterns that are linear and yet slow are stopped', () => {
  const { screen } = adapterFrom(
    toy(`dialog "question" { heading "Z"; frame "${'.*'.repeat(1900)}Z|." }`),
    'toy',
  );
  expect(screen.readDialog(screenOf(Array(2000).fill('a'.repeat(79)), 0), undefined)).toBeUndefined();
  expect(screen.isTooSlow).toBe(true);
});

test('a known dialog counts above a box, unless the profile says that dialogs hide it', () => {
  const rules =
    'state "working" "busy"; state "error" "oops"; state "idle"; dialog "permission" { heading "^Run"; option "Yes" "allow" }';
  const view = screenOf(['Run it?', '❯ 1. Yes', '  2. No', '>'], 3);
  const stateBy = (body) => adapterFrom(toy(body), 'toy').screen.readState(view).state;
  expect([stateBy(rules), stateBy(`${rules}; dialogs-hide-box #true`)]).toEqual(['blocked', 'idle']);
});
