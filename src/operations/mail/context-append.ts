import { TenureError } from '../../base/errors.js';
import { checkLine, checkSize, checkText } from '../../catalog/mail/document.js';
import { required, text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNER } from './fields.js';
import { DECISIONS, openFolder } from './owner.js';

export interface DecisionAppended {
  status: 'written';
  owner: string;
  filename: string;
}

function toClause(what: string, text: string): string {
  checkText(what, text);
  const clause = checkLine(what, text.trim()).replace(/\.$/, '');
  if (clause === '') throw new TenureError('usage', `The ${what} is empty.`);
  return clause;
}

export default defineOperation({
  summary: 'Record a decision and its reason',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    decision: required(text('TEXT', 'What was decided, in one line')),
    why: required(text('TEXT', 'Why, in one line')),
  },

  async run(input, context): Promise<DecisionAppended> {
    const [decision, why] = [toClause('decision', input.decision), toClause('reason', input.why)];
    const line = checkSize(`- ${new Date().toISOString().slice(0, 19)}Z ${decision}. why: ${why}.\n`);
    const { owner, folder } = await openFolder(input, context, 'context');
    return { status: 'written', owner, filename: folder.below(DECISIONS).add(line) };
  },
});
