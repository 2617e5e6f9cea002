import { useRef, useState } from 'preact/hooks';
import type { LiveAgent } from '../../messages.js';
import { tell } from '../parts/notices.js';
import { ask } from '../parts/question.js';
import { plural, withoutCommands } from '../parts/words.js';
import { act, type AnswerOf, read } from '../state/calls.js';
import { route } from '../state/route.js';
import { useSending } from '../state/sending.js';
import { keptText, useStore } from '../state/store.js';

type Diff = AnswerOf<'diff'>;

export interface Merging {
  isMerging: boolean;
  /** Why the last merge was refused, and a prompt that asks the agent to mend that. Either may be empty. */
  refusal: string;
  remedy: string;
  forgetRefusal: () => void;
  begin: (seen: Diff) => Promise<void>;
}

const contentOf = ({ patch, files }: Diff): string => JSON.stringify([patch, files]);

/** A check can take long, so a merge's outcome outlasts a change of view and a reload. */
export function useMerging({ id, name }: LiveAgent, onEnd: () => void): Merging {
  const [refusal, remedy, commit] = [
    keptText(`refusal ${id}`),
    keptText(`remedy ${id}`),
    keptText(`commit ${id}`),
  ];
  const [isComparing, setComparing] = useState(false);
  const attempt = useRef<{ seen: Diff; message: string | undefined }>(undefined);
  const forgetRefusal = (): void => (refusal.set(''), remedy.set(''));

  function refuse(message: string, prompt = ''): void {
    refusal.set(prompt ? withoutCommands(message) : message);
    remedy.set(prompt);
    const now = route.value;
    if (!(now.page === 'agent' && now.id === id && now.tab === 'changes'))
      tell(`${name} was not merged. ${refusal.value}`, 'fault');
    onEnd();
  }

  const { isSending, send } = useSending<AnswerOf<'merge'>>(`merge ${id}`, (result) => {
    if ('commits' in result) {
      const check = result.isChecked ? '; its check passed' : '';
      tell(
        result.status === 'merged'
          ? `Merged ${name} into ${result.base}${check}`
          : `${name} has nothing to merge`,
      );
      commit.set('');
      onEnd();
    } else if (result.status === 'error') refuse(result.message);
    else if (result.reason === 'uncommitted' && attempt.current && attempt.current.message === undefined)
      void askToCommit(attempt.current.seen, result.files.length);
    else refuse(result.message, result.remedy);
  });

  async function merge(seen: Diff, message?: string): Promise<void> {
    forgetRefusal();
    setComparing(true);
    const now = await read('diff', { id, omitBinary: true });
    setComparing(false);
    if (now.status === 'error') return refuse(now.message);
    if (contentOf(now) !== contentOf(seen))
      return refuse('Its work has changed since it was shown. Read it again.');
    attempt.current = { seen, message };
    send((key) => act('merge', { id, commit: message }, { key }));
  }

  async function askToCommit(seen: Diff, files: number): Promise<void> {
    const choice = await ask({
      title: 'Commit its work',
      text: `${name} has left ${plural(files, 'file')} uncommitted.`,
      field: { label: 'Commit message', text: commit },
      choices: [{ label: 'Commit and merge' }],
    });
    if (choice) await merge(seen, commit.value);
  }

  return {
    isMerging: isComparing || isSending,
    refusal: useStore(refusal),
    remedy: useStore(remedy),
    forgetRefusal,
    async begin(seen) {
      const text = `Its work is rebased onto ${seen.base}, and added if the project's check passes.`;
      if (await ask({ title: `Merge ${name} into ${seen.base}?`, text, choices: [{ label: 'Merge' }] }))
        await merge(seen);
    },
  };
}
