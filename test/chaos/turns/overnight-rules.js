// The referee's rules for an agent that is left alone. They get what those in referee.js get.
import { repliesIn } from './marks.js';

const isKill = ({ by }) => by === 'kill';
const endOf = ({ claims }) => claims.find(({ outcome, isRefused }) => outcome || isRefused);
const doneOf = ({ claims }) => claims.find(({ outcome }) => outcome === 'done');
const sumOf = (replies, kind) => replies.reduce((sum, { cost }) => sum + (cost?.[kind] ?? 0), 0);
const KINDS = ['input', 'cached input', 'output'];

/** The responses that a transcript must have by then: those that led to an answer, in a turn that nothing disturbed. */
function recordedBy(at, { all, prompts }) {
  return prompts.flatMap((prompt) => {
    const done = doneOf(prompt);
    if (!(done?.at < at) || all('disturbance').some((one) => one.at > prompt.at && one.at < done.at))
      return [];
    const lastSerial = repliesIn(done.answer ?? '').at(-1);
    const isOwn = ({ number, parent }) =>
      number === prompt.number || (prompt.awaitsReport && parent === prompt.number);
    return all('reply').filter(
      (one) => isOwn(one) && one.serial <= lastSerial && !one.isCancelled && !one.isDropped,
    );
  });
}

export const OVERNIGHT_RULES = {
  // A response that a kill or a key has cut off may be in no record, so only a quiet stretch is held to the token.
  *usage(facts) {
    const { all } = facts;
    const readings = all('usage');
    const sentIn = (from, to) => all('reply').filter(({ at }) => at >= from && at < to);
    for (const [place, { at, from, tokens, unknown, isQuiet }] of readings.entries()) {
      const before = readings[place - 1] ?? { at: 0, from: 0, tokens: [0, 0, 0] };
      const recorded = recordedBy(from, facts).filter((reply) => reply.at > before.at);
      if (unknown.length > 0 && !all('disturbance').some(isKill)) yield `it is unknown, since ${unknown[0]}`;
      for (const [kind, name] of KINDS.entries()) {
        const least = before.tokens[kind] + sumOf(recorded, kind);
        const most = isQuiet
          ? before.tokens[kind] + sumOf(sentIn(readings[place - 2]?.from ?? 0, at), kind)
          : sumOf(sentIn(0, at), kind);
        if (tokens[kind] < least || tokens[kind] > most)
          yield `it has ${tokens[kind]} ${name} tokens, where the model counts ${least} to ${most}`;
      }
    }
  },

  *'over budget'({ all, texts }) {
    for (const { number, responses, at } of all('budget')) {
      const liftedAt = all('budget lifted').find((one) => one.at > at)?.at ?? Infinity;
      const whole = all('reply').filter(
        (one) => one.number === number && one.at < liftedAt && !one.isCancelled,
      );
      const wasKilled = all('disturbance').some((one) => isKill(one) && one.at > at && one.at < liftedAt);
      if (whole.length > responses && !wasKilled)
        yield `prompt ${number} got ${whole.length} responses, though ${responses} had spent the budget`;
    }
    for (const { held, refused, state, wasDisturbed, at } of all('over budget')) {
      const liftedAt = all('budget lifted').find((one) => one.at > at)?.at ?? Infinity;
      for (const number of held)
        if (texts.get(number).arrival?.at < liftedAt) yield `prompt ${number} reached the model`;
      if (wasDisturbed) continue;
      const [{ code, status }] = texts.get(refused).claims;
      if (code !== 'over-budget') yield `prompt ${refused} was not refused, but ${code ?? status}`;
      if (state !== 'over-budget') yield `its state is ${state}`;
    }
  },

  *'went on'({ all, texts }, { continues }) {
    const causes = [
      ...all('disturbance').filter(({ isStrike }) => isStrike),
      ...all('reply').filter(({ mayPass }) => mayPass),
    ];
    const seen = new Set();
    for (const { continuation, history, at, wallMs } of all('request').filter((one) => one.continuation)) {
      if (seen.has(`${history} ${continuation}`)) continue;
      seen.add(`${history} ${continuation}`);
      const number = history.at(-1);
      const sinceAt = texts.get(number)?.at ?? 0;
      const isSince = (one) => one.at > sinceAt && one.at < at;
      const own = [...causes, ...all('disturbance').filter(isKill)].filter(isSince);
      if (!continues)
        yield `it was told to go on after text ${number}, though its spec does not ask for that`;
      else if (own.length === 0)
        yield `it was told to go on after text ${number}, with no crash or passing error`;
      else if (seen.size > causes.filter((one) => one.at < at).length || continuation > own.length)
        yield `it was told to go on after text ${number} once too often`;
      else if (own.every(({ resetsAtMs }) => wallMs < resetsAtMs))
        yield `it was told to go on after text ${number} before the limit's reset`;
    }
  },

  // `doubled` sees to it that none comes twice, and `lost` that one which was queued is typed.
  *occurrence({ all, texts }) {
    for (const { number, atWallMs, isInTime, isWanted, outcome } of all('occurrence')) {
      const expected = isWanted ? 'queued' : 'declined';
      if (outcome !== expected && (isInTime || outcome !== undefined))
        yield `that of prompt ${number} is ${outcome ?? 'lost'}, and not ${expected}`;
      const { arrival } = texts.get(number);
      if (all('request').find(({ at }) => at === arrival?.at)?.wallMs < atWallMs)
        yield `prompt ${number} came before its time`;
    }
  },

  // `false failure` sees to it that the turn is not ended.
  *'shown stuck'({ all, texts }) {
    for (const { number, atMs, afterMs } of all('shown stuck'))
      if (atMs - texts.get(number).atMs < afterMs) yield `prompt ${number} was called stuck too soon`;
  },

  // A turn that a sleep cuts short is a `false failure`.
  *sleep({ all, texts, prompts }) {
    for (const { state } of all('looked'))
      if (state !== 'asleep') yield `it was ${state}, though nothing should have woken it`;
    const requests = all('request').filter(({ history }) => texts.has(history.at(-1)));
    for (const { obstacle, at } of all('sleep').filter(({ status }) => status === 'asleep')) {
      if (obstacle) yield `it fell asleep in spite of ${obstacle}`;
      const [before, after] = [requests.findLast((one) => one.at < at), requests.find((one) => one.at > at)];
      const last = texts.get(before?.history.at(-1));
      if (!after || !last || !doneOf(last) || after.history.includes(last.number)) continue;
      // A command may begin another conversation, or put a summary in its place. So may a start after a kill.
      const isMeanwhile = (prompt) => prompt.at < after.at && !(endOf(prompt)?.at < last.arrival.at);
      const mayBeAnother =
        prompts.some((prompt) => prompt.isCommand && isMeanwhile(prompt)) ||
        all('disturbance').some((one) => isKill(one) && one.at > last.at && one.at < at);
      if (!mayBeAnother) yield `it woke in a conversation without prompt ${last.number}`;
    }
  },
};
