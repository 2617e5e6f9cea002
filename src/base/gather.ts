import { setImmediate } from 'node:timers/promises';

/**
 * Serves many calls with one run: those of the same instant, and those that come while the run before is under way.
 * A run always begins after the calls that it serves, so its answer is as fresh as one of their own.
 */
export function gathering<Item, Answer>(
  serve: (items: [Item, ...Item[]]) => Promise<Answer>,
): (item: Item) => Promise<Answer> {
  let next: { items: Item[]; answer: Promise<Answer> } | undefined;
  let last: Promise<unknown> = Promise.resolve();
  return (item) => {
    if (next) {
      next.items.push(item);
      return next.answer;
    }
    const items: [Item, ...Item[]] = [item];
    const answer = last.then(async () => {
      await setImmediate();
      next = undefined;
      return serve(items);
    });
    next = { items, answer };
    last = Promise.allSettled([answer]);
    return answer;
  };
}
