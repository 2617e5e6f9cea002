import type { VNode } from 'preact';
import type { UsageFigures } from '../../../../operations/usage/figures.js';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem } from '../parts/bits.js';
import { read, useReading } from '../state/calls.js';

const COLUMNS = { inputTokens: 'Input', cachedInputTokens: 'Cached', outputTokens: 'Output' } as const;
const FIELDS = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

function Figures({ label, figures }: { label: string; figures: UsageFigures }): VNode {
  const { atLeast, costUsd } = figures;
  return (
    <tr>
      <th scope="row">{label}</th>
      {FIELDS.map((field) => {
        const count = figures[field];
        return (
          <td key={field}>
            {count !== null ? short.format(count) : atLeast ? `≥ ${short.format(atLeast[field])}` : '?'}
          </td>
        );
      })}
      <td>{costUsd === null ? '?' : `$${costUsd.toFixed(2)}`}</td>
    </tr>
  );
}

export function Usage({ agent: { id, state, since, budget } }: { agent: LiveAgent }): VNode {
  const { value, problem, again } = useReading(
    (signal) => read('usage', { id, by: 'day' }, signal),
    [state, since],
  );
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label="Usage">
      <div class="column stack">
        {problem && <Problem message={problem.message} again={again} />}
        {!value && !problem && <Loading what="the usage" />}
        {budget && budget.spent !== null && (
          <label>
            {short.format(budget.spent)} of {budget.owner ? `${budget.owner}'s` : 'its'} budget of{' '}
            {short.format(budget.tokens)} tokens
            <meter max={budget.tokens} high={0.8 * budget.tokens} value={budget.spent} />
          </label>
        )}
        {value?.usage.length === 0 && <Empty title="It has spent no tokens yet" />}
        {value && value.usage.length > 0 && (
          <>
            <table class="figures">
              <caption class="label">Tokens by day</caption>
              <thead>
                <tr>
                  {['Day', ...Object.values(COLUMNS), 'Cost'].map((title) => (
                    <th key={title} scope="col">
                      {title}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {value.usage
                  .toReversed()
                  .flatMap((row) => (row.day ? <Figures key={row.day} label={row.day} figures={row} /> : []))}
              </tbody>
              <tfoot>
                <Figures label="Total" figures={value.total} />
              </tfoot>
            </table>
            <p class="hint">A cost is known only where the program has recorded it.</p>
          </>
        )}
        {value?.unknown.map(({ message }) => (
          <p key={message} class="callout waits">
            Not counted: {message}
          </p>
        ))}
      </div>
    </div>
  );
}
