import { createHash } from 'node:crypto';

/** A stream of choices for one actor. Each has its own, so that timing cannot shift another's. */
export function randomStream(seed, actor) {
  let drawn = 0;
  const next = () =>
    createHash('sha256').update(`${seed} ${actor} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => next() < probability,
    between: (low, high) => low + next() * (high - low),
    pick: (list) => list[Math.floor(next() * list.length)],
  };
}
