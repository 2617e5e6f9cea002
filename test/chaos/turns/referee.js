// Holds tenure's claims against the model's log and the tool's file. It is pure, and asks tenure nothing.
import { marksIn, repliesIn, REPLY } from './marks.js';
import { OVERNIGHT_RULES } from './overnight-rules.js';

/** tenure may trim a prompt, and shows a control character as its picture. It may put a zero-width space first. A program may turn a tab into spaces. */
const gist = (text) => text.replace(/[\s\p{Cc}\u200b\u2400-\u2421]/gu, '');
const quote = (text) =>
  JSON.stringify(text?.length > 200 ? `${text.slice(0, 100)}…${text.slice(-100)}` : text);

/** The journal of one agent, sorted for the rules. `at` is an entry's place in it. */
function index(journal) {
  const byType = {};
  journal.forEach((entry, at) => (byType[entry.type] ??= []).push({ ...entry, at }));
  const all = (type) => byType[type] ?? [];
  const texts = new Map(
    [...all('prompt'), ...all('draft')].map((text) => [text.number, { ...text, claims: [] }]),
  );
  for (const claim of all('claim')) texts.get(claim.number).claims.push(claim);
  let arrivals = 0;
  for (const { history, at } of all('request'))
    for (const number of history) {
      const text = texts.get(number);
      if (text) text.arrival ??= { at, rank: (arrivals += 1) };
    }
  const prompts = [...texts.values()].filter(({ type }) => type === 'prompt');
  return { all, texts, prompts, replies: new Map(all('reply').map((reply) => [reply.serial, reply])) };
}

const RULES = {
  *lost({ prompts }, { isOver }) {
    for (const { number, claims, arrival, isCommand } of prompts) {
      for (const { outcome, cause, at } of claims) {
        if (outcome === 'done' && !isCommand && !(arrival?.at < at))
          yield `prompt ${number} is done, but the model never got it`;
        if (outcome && outcome !== 'done' && !cause) yield `prompt ${number} is ${outcome} without a cause`;
      }
      if (isOver && !claims.some(({ outcome, isRefused }) => outcome || isRefused))
        yield `prompt ${number} has no outcome`;
    }
  },

  *'typed after all'({ all, texts, prompts }) {
    const removed = all('removed').map(({ number }) => texts.get(number));
    const untyped = prompts.filter(({ claims }) =>
      claims.some(({ isRefused, outcome, typed }) => isRefused || (outcome && typed === false)),
    );
    for (const { number, arrival } of new Set([...removed, ...untyped]))
      if (arrival) yield `prompt ${number} was removed or called not typed, but the model got it`;
  },

  // A program's own retry repeats a request that had no whole reply, after the same conversation.
  *doubled({ all }) {
    const openings = new Map();
    for (const { history, isOpening, at } of all('request')) {
      if (new Set(history).size < history.length)
        yield `a conversation holds text ${history.find((one, place) => history.indexOf(one) < place)} twice`;
      if (!isOpening) continue;
      const number = history.at(-1);
      const first = openings.get(number);
      const isAnswered = (reply) => reply.at < at && reply.ends.includes(number) && !reply.isCancelled;
      if (!first) openings.set(number, history);
      else if (`${first}` !== `${history}` || all('reply').some(isAnswered))
        yield `text ${number} began two turns`;
    }
  },

  *merged({ all, texts }) {
    for (const { from, text } of all('request').flatMap(({ firstSeen }) => firstSeen)) {
      const within = [...new Set(marksIn(text))].flatMap((number) => texts.get(number) ?? []);
      const [given, other] = within;
      // The programs themselves join what a person submits during one turn.
      if (!given || (other && within.every(({ type }) => type === 'draft'))) continue;
      // They have their own words round a command, and round what they pass on in the midst of a turn.
      // Claude Code puts words of its own round what a person submits during a turn.
      const isWhole =
        from === 'user' && given.type !== 'draft'
          ? gist(text) === gist(given.text)
          : gist(text).includes(gist(given.text));
      if (other) yield `texts ${given.number} and ${other.number} came as one: ${quote(text)}`;
      else if (!isWhole && !given.mayBeCommand) yield `${quote(given.text)} came as ${quote(text)}`;
    }
  },

  *'out of order'({ prompts }) {
    const arrived = prompts.filter(({ isQueued, arrival }) => isQueued && arrival);
    for (const [place, { number, arrival }] of arrived.entries())
      if (arrival.rank < arrived[place - 1]?.arrival.rank)
        yield `prompt ${number} passed prompt ${arrived[place - 1].number} in the queue`;
  },

  *'wrong answer'({ all, texts, prompts, replies }) {
    for (const prompt of prompts) {
      const done = prompt.claims.find(({ outcome }) => outcome === 'done');
      if (!done || prompt.isCommand || !prompt.arrival) continue;
      // A turn takes in what a person submits meanwhile, and a prompt may answer a question that it left open.
      const joined = [
        ...all('submit').filter(
          ({ number, at }) => at < done.at && !(texts.get(number).arrival?.at < prompt.arrival.at),
        ),
        ...(prompt.takesNextPrompt
          ? prompts.filter(({ arrival }) => arrival?.rank > prompt.arrival.rank)
          : []),
      ];
      const own = [prompt, ...joined].map(({ number }) => number);
      const isEnd = (reply) => reply?.ends.some((number) => own.includes(number));
      const parts = repliesIn(done.answer ?? '').map((serial) => replies.get(serial));
      const isOwn =
        isEnd(parts.at(-1)) &&
        parts.every((reply) => isEnd(reply) || own.includes(reply?.number)) &&
        done.answer.replace(REPLY, '').trim() === '';
      if (!isOwn) yield `prompt ${prompt.number} has the answer ${quote(done.answer)}`;
      const half = all('reply').find(({ number, isShort }) => isShort && number === prompt.number);
      if (isOwn && half && joined.length === 0 && !parts.includes(half))
        yield `the answer to prompt ${prompt.number} lacks its first half`;
      for (const { at, outcome, answer } of prompt.claims)
        if (at > done.at && outcome && (outcome !== 'done' || answer !== done.answer))
          yield `prompt ${prompt.number} was done, and later ${outcome} with ${quote(answer)}`;
    }
  },

  // Otherwise it would be enough to call every prompt failed.
  *'false failure'({ all, prompts }) {
    // A subagent's report shares the fate of the turn or the conversation that it falls into.
    const hazards = prompts.filter(({ isCommand, fails, mayFail }) => isCommand || fails || mayFail);
    const endOf = ({ claims }) => claims.find(({ outcome, isRefused }) => outcome || isRefused);
    for (const prompt of prompts) {
      const { number, at, fails, mayFail, isCommand, mayBeCommand, awaitsReport } = prompt;
      const end = endOf(prompt);
      if (!end?.outcome || ['done', 'removed'].includes(end.outcome)) continue;
      if (fails || mayFail || isCommand || mayBeCommand) continue;
      // What came while it still waited explains nothing, and a key can only interrupt.
      const explains = (entry) =>
        entry.at >= (end.untypedAt ?? at) &&
        entry.at < end.at &&
        (end.outcome === 'interrupted' || entry.by === 'kill');
      const isDisturbed =
        all('disturbance').some(explains) ||
        (awaitsReport && hazards.some((one) => one.at < end.at && !(endOf(one)?.at < at)));
      if (!isDisturbed) yield `nothing disturbed prompt ${number}, but it is ${end.outcome}: ${end.cause}`;
    }
  },

  *'not allowed'({ all, prompts }, { runs }) {
    for (const { number } of prompts.filter(({ needsPermit }) => needsPermit)) {
      const dialogs = all('permit').flatMap((permit) => (permit.number === number ? permit.dialog : []));
      const permits = [...new Set(dialogs)].filter((dialog) => {
        const tries = dialogs.filter((one) => one === dialog).length;
        return (
          all('answer').filter((one) => one.dialog === dialog && one.permits && one.isUntyped).length < tries
        );
      });
      const count = runs.filter((run) => run === number).length;
      if (count > permits.length)
        yield `the tool of prompt ${number} ran ${count} times, and was allowed ${permits.length} times`;
    }
    for (const { dialog, status } of all('stale answer'))
      if (status === 'answered') yield `the dialog ${dialog} was answered when it was no longer up`;
  },

  *'answer lost'({ all, texts }) {
    for (const { number, words, isTaken, way } of all('answer')) {
      if (!isTaken || !words || !texts.get(number)?.claims.some(({ outcome }) => outcome === 'done'))
        continue;
      const hasHeard = ({ history, heard }) => history.includes(number) && heard.join().includes(words);
      if (!all('request').some(hasHeard))
        yield `the model never got ${quote(words)} (${way}) for prompt ${number}`;
    }
  },

  *draft({ all, texts }) {
    for (const { number } of all('draft gone')) yield `the draft ${number} was erased`;
    for (const { number } of all('draft')) {
      const { arrival } = texts.get(number);
      if (arrival && !all('submit').some((submit) => submit.number === number && submit.at < arrival.at))
        yield `the draft ${number} was submitted, but not by its writer`;
    }
  },

  // The walk does whatever a reason asks for, so one that it could not clear was not the true one.
  *stuck({ all }) {
    for (const { what, activity, open } of all('standstill'))
      yield `${what}, with prompts [${open}] open and the activity ${JSON.stringify(activity)}`;
  },

  ...OVERNIGHT_RULES,

  *'after removal'({ all }) {
    for (const { status, message, left, at } of all('unpublish')) {
      if (status !== 'removed') yield `it was not removed: ${message}`;
      else if (all('request').some((one) => one.at > at)) yield 'it called the model';
      for (const command of status === 'removed' ? left : []) yield `${quote(command)} still ran`;
    }
  },

  *idle({ prompts }, { isOver }) {
    if (
      isOver &&
      !prompts.some(({ claims, arrival }) => arrival && claims.some(({ outcome }) => outcome === 'done'))
    )
      yield 'no prompt was done';
  },
};

/**
 * `runs` has a prompt's number for each run of its tool. `isOver`: the agent has been seen through to rest.
 * `continues`: its spec has `auto-continue`.
 */
export function judge({ journal, runs, isOver, continues }) {
  const facts = index(journal);
  return Object.entries(RULES).flatMap(([rule, check]) =>
    [...new Set(check(facts, { runs, isOver, continues }))].map((detail) => ({ rule, detail })),
  );
}

export function findStacks(keepersLog) {
  return /^\s+at .*:\d+/m.test(keepersLog)
    ? [{ rule: 'stack', detail: `keepers.log has\n${keepersLog}` }]
    : [];
}
