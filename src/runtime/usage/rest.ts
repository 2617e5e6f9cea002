import { adapterCalled } from '../../adapters/adapters.js';
import type { RunningTotal } from '../../adapters/usage.js';
import type { Site } from '../../catalog/paths.js';
import { Ledger, type Rest, type Spent } from './ledger.js';
import { type Scan, scanFile, type Window } from './scan.js';
import type { Span } from './spans.js';

type Figures = Pick<Rest, 'model' | 'input' | 'cached' | 'output'> & { costUsd?: number | null };

/**
 * What the program's own total has and the ledger lacks, such as the request for a title, with the cost of it all.
 * The span's responses must be in the ledger. Nothing, if it is not known where the total stood when the span began.
 */
export function restOf(site: Site, span: Span, scan: Scan, window: Window): Rest[] {
  if (!scan.lastTotal) return [];
  const { total, offset } = scan.lastTotal;
  const before = totalBefore(span, scan, total, window);
  if (!before) return [];
  const prefix = `${window.span} ${offset} `;
  const counted = new Ledger(site, span.busId)
    .entriesSince(span.fromMs)
    .filter((entry): entry is Spent => entry.type !== 'gap' && entry.span === window.span)
    .filter(({ id }) => !id.startsWith(prefix));
  const atMs = counted.reduce((latest, entry) => Math.max(latest, entry.atMs), scan.lastTotal.atMs);
  const fromMs = counted.reduce((earliest, entry) => Math.min(earliest, entry.atMs), atMs);

  // Behind a gateway, responses may name the model otherwise than the total does.
  const names = new Set<string | null>(total.models.map(({ model }) => model));
  const models = counted.every(({ model }) => names.has(model)) ? [...names] : [null];
  return models.flatMap((model) => {
    const sum = (list: Figures[], field: 'input' | 'cached' | 'output' | 'costUsd'): number =>
      list.reduce((all, one) => all + (model === null || one.model === model ? (one[field] ?? 0) : 0), 0);
    const left = (field: Parameters<typeof sum>[1]): number =>
      Math.max(0, sum(total.models, field) - sum(before, field) - sum(counted, field));
    const isPriced = [...total.models, ...before].every(({ costUsd }) => costUsd !== null);
    const tokens = { input: left('input'), cached: left('cached'), output: left('output') };
    const costUsd = isPriced ? Number(left('costUsd').toFixed(10)) : null;
    if (!costUsd && Object.values(tokens).every((count) => count === 0)) return [];
    return { type: 'rest', id: prefix + model, atMs, fromMs, span: window.span, model, ...tokens, costUsd };
  });
}

function totalBefore(
  span: Span,
  { cursor }: Scan,
  total: RunningTotal,
  window: Window,
): Figures[] | undefined {
  if (cursor.totalBefore?.beganAtMs === total.beganAtMs) return cursor.totalBefore.models;
  if (total.beganAtMs >= span.fromMs) return [];
  // A fork goes on from the total of the conversation that it copies.
  const adapter = adapterCalled(span.adapter);
  for (const id of new Set([span.named, cursor.copiedFrom])) {
    const origin = id && adapter.findTranscript(span.home, id);
    const inherited =
      origin && adapter.usage
        ? scanFile(adapter.usage, origin, undefined, window)?.cursor.totalBefore
        : undefined;
    if (inherited?.beganAtMs === total.beganAtMs) return inherited.models;
  }
  return undefined;
}
