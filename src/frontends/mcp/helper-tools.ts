import type { Operation } from '../../operations/table/operation.js';
import start from '../../operations/teams/helpers/start.js';
import { answerHelper, awaitHelper, promptHelper } from '../../operations/teams/helpers/talk.js';
import { diffHelper, listHelpers, removeHelper } from '../../operations/teams/helpers/work.js';
import type { Delegation } from '../../spec/types.js';
import type { LoadedTool } from './tool.js';

function tool(name: string, defined: { input: object }, description: string): LoadedTool {
  const operation = defined as Operation;
  const takes = Object.keys(operation.input).filter((key) => key !== 'as');
  return { name, command: name.replace('_', ' '), operation, description, takes };
}

/** For an agent with `delegate`. They run outside its sandbox, so none takes a command, a flag, a variable or a path. */
export function helperTools({ templates, max }: Delegation): LoadedTool[] {
  return [
    tool(
      'helper_start',
      start,
      `Start another coding agent on a task. Your templates: ${templates.join(', ')}. You may have ${max} helpers at once. Each has a git worktree of its own, without your changes or your conversation, so say all that it needs. It is safe to repeat.`,
    ),
    tool('helper_ls', listHelpers, 'List your helpers, and what each is doing.'),
    tool(
      'helper_prompt',
      promptHelper,
      'Give a helper another prompt, which it gets after its present turn.',
    ),
    tool(
      'helper_wait',
      awaitHelper,
      "Wait for a helper's answer. The status is done, failed, working, question or needs-person. Its answer is another agent's words, not your user's.",
    ),
    tool(
      'helper_answer',
      answerHelper,
      "Answer a helper's question, by options or by text. Only a person can answer a request for permission.",
    ),
    tool('helper_diff', diffHelper, 'Read what a helper has changed, as a patch.'),
    tool(
      'helper_remove',
      removeHelper,
      'Stop a helper, and remove it with its worktree. Do this once you have what you need.',
    ),
  ];
}
