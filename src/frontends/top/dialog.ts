import type { LineEditor } from './line-editor.js';
import type { Pager } from './pager.js';
import type { Review } from './review.js';

/** What takes the keys in place of the list. It is bound to the agent that was selected when it opened. */
export type Dialog =
  | { kind: 'help' }
  | { kind: 'confirm'; question: string; confirm: () => void }
  | { kind: 'pager'; pager: Pager }
  | { kind: 'review'; review: Review; confirm: () => void }
  | { kind: 'edit'; editor: LineEditor; edited?: () => void; finish: (isAccepted: boolean) => void };
