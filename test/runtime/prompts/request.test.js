import { expect, test } from 'vitest';
import { ADAPTERS } from '../../../src/adapters/adapters.js';
import { planAnswer } from '../../../src/runtime/activity/answer-plan.js';
import { requestOf } from '../../../src/runtime/activity/request.js';

const RULE = '─'.repeat(40);
const DOTS = '╌'.repeat(40);
const call = (command, id = command) => ({ id, command, request: `Bash ${JSON.stringify({ command })}` });
const claudeAsks = (detail, labels, top = [RULE, ' Bash command', DOTS]) => {
  const options = labels.map((label, at) => ` ${at === 0 ? '❯' : ' '} ${at + 1}. ${label}`);
  const lines = [
    ...top,
    ...detail,
    DOTS,
    ' Do you want to proceed?',
    ...options,
    ' tab to amend · esc to cancel',
  ];
  return ADAPTERS.claude.screen.readDialog({ lines }, 'permission');
};

test('a command that the screen wraps is given as the transcript has it', () => {
  const shown = claudeAsks([' echo "a', ' b"'], ['Yes', 'No']);
  expect(requestOf(shown, [call('ls'), call('echo "a  b"')])).toEqual({
    text: 'Bash command\necho "a  b"\nDo you want to proceed?',
    callId: 'echo "a  b"',
  });
});

test('a command that a hook has changed is given as the screen has it', () => {
  const { text, callId } = requestOf(claudeAsks([' touch a; rm b'], ['Yes', 'No']), [call('touch a')]);
  expect([text, callId]).toEqual(['Bash command\ntouch a; rm b\nDo you want to proceed?', undefined]);
});

test('a command that is cut off is whole if one call fits, and else says that it is not', () => {
  const shown = claudeAsks([' │ the end'], ['Yes', 'No'], []);
  expect(requestOf(shown, [call('ls'), call('rm a; echo the end')]).text).toMatch(/^rm a; echo the end\n/);
  expect(requestOf(shown, [call('rm a; echo the end'), call('rm b; echo the end')]).text).toMatch(
    /only a part[^]*rm a[^]*rm b/,
  );
  expect(requestOf(shown, []).text).toContain('cannot read the rest');
});

test('an answer goes by what an option does, and not by its number or by lines of the command', () => {
  const labels = ['Yes, and always allow access to /work', 'Yes', 'Yes, and switch to auto mode', 'No'];
  const shown = claudeAsks([' cat <<END', ' ❯ 1. Yes', '   2. No', ' END'], labels);
  expect(shown.options.map(({ effect }) => effect)).toEqual(['allow-always', 'allow', 'change-mode', 'deny']);
  expect(planAnswer(shown, { kind: 'allow' })).toMatchObject({ way: 'pick', row: 1 });
  expect(planAnswer(shown, { kind: 'deny', reason: 'later' })).toMatchObject({ way: 'type', row: 3 });
  expect(() => planAnswer(claudeAsks([' ls'], ['Yes, and more', 'No']), { kind: 'allow' })).toThrow(
    'just once',
  );
});
