import type { Question } from '../../adapters/transcript-item.js';
import type { RecordedTurn } from '../../adapters/turn-log.js';
import type { AutoContinue } from '../../spec/types.js';
import { findTurn, isSlashCommand } from './matching.js';

/* The rule for prompts: no outcome without evidence. All here is pure; keepers and readers gather the evidence. */

export const OUTCOMES = ['done', 'failed', 'interrupted', 'unknown'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** How long a program must have been between turns before the lack of a record means something. */
export const PATIENCE_MS = {
  // Claude Code writes its transcript some time after it reports a turn's end.
  record: 15_000,
  // Gemini CLI records a very long prompt, and then stands still before it shows that it works.
  recordOfUnseenTurn: 120_000,
  turnBegins: 30_000,
  interruption: 400,
  helperReports: 5000,
  command: 1200,
  commandThatWorked: 5000,
  finishedWithoutMark: 2000,
  // A quick turn may be in the transcript before the screen shows that it has begun.
  unreportedTurn: 500,
  errorText: 2500,
  erasure: 500,
};

export interface Evidence {
  /** Null for a turn that tenure did not prompt. That one began at `typedAtMs`. */
  text: string | null;
  typedAtMs: number;
  /** When someone else first typed afterwards; Infinity if nobody has. Until then, a turn can only be this prompt's. */
  othersTypedAtMs: number;
  /** Why the text was never submitted. */
  withheld: string | null;
  /** Null for a program whose transcript cannot be read, so that its reports are its only record. */
  transcript: { turns: RecordedTurn[]; problem: string | null } | null;
  reports: {
    hasWorked: boolean;
    /** The first state that it reported after working. */
    ending: { state: 'idle' | 'done' | 'error'; message: string | null } | null;
    /** For how long it has been between turns, with no dialog up; null if it is not. */
    restedMs: number | null;
    /** The ids of its work in the background. */
    parts: string[];
  };
  screen: {
    /** Someone has pressed a key that interrupts, or has denied a request. */
    wasInterrupted: boolean;
    isBoxEmpty: boolean;
    /** The text stayed in the box, or came back, and tenure has begun to clear it. */
    wasErased: boolean;
    hasShownMenu: boolean;
    complaint: string | null;
  };
  /** How the program ended, if it has. */
  exit: string | null;
  /** It ended by itself, with the code 0. */
  hasQuit?: boolean;
}

export interface Ending {
  outcome: Outcome;
  answer: string | null;
  cause: string | null;
  /** The program ended before the turn did. */
  isCutShort: boolean;
  /** The program reported a good end, but its transcript does not show it. */
  isUnrecorded: boolean;
  /** The turn ended at a usage limit. `resetsAt` is in ISO 8601, and null if the program does not say. */
  limit?: { resetsAt: string | null } | undefined;
  /** Only if a prompt to go on could finish the turn's work. */
  mayGoOn?: AutoContinue['on'][number] | undefined;
  /** The model will not see its prompt again, so the prompt to go on must hold it. */
  isPromptLost?: boolean | undefined;
  /** It ended while the agent's budget was spent, so nothing may take it up again by itself. */
  isOverBudget?: boolean | undefined;
}

/** `turns` are those that belong to the prompt. `typed`: nothing shows yet that the program took it. */
export type Verdict = { turns: RecordedTurn[] } & (
  | { state: 'typed' | 'running' | 'handed-off' }
  | { state: 'asking'; questions: Question[] }
  | { state: 'ended'; ending: Ending }
);

type Step = Ending | 'typed' | 'running' | 'handed-off' | 'asking';

export function judge(evidence: Evidence): Verdict {
  const { withheld, transcript } = evidence;
  const first = withheld === null && transcript ? findTurn(transcript.turns, evidence) : undefined;
  const { turns, helpers } = first ? follow(first, transcript?.turns ?? []) : { turns: [], helpers: [] };
  const last = turns.at(-1);
  let step: Step;
  if (withheld !== null) step = ending('failed', withheld);
  else if (!transcript) step = byReports(evidence);
  else step = last ? byRecord(last, helpers, evidence) : withoutRecord(evidence, transcript.problem);

  if (typeof step === 'object')
    return { state: 'ended', ending: { ...step, ...outlookOf(step, turns, evidence) }, turns };
  return step === 'asking'
    ? { state: step, questions: last?.questions ?? [], turns }
    : { state: step, turns };
}

export function ending(outcome: Outcome, cause: string | null, more: Partial<Ending> = {}): Ending {
  return { outcome, answer: null, cause, isCutShort: false, isUnrecorded: false, ...more };
}

export const INTERRUPTED = ending('interrupted', 'the turn was interrupted');

/** What an ending comes to while the budget is spent, when tenure ends each turn by a key or a stop. */
export function pastBudget(end: Ending, cause: string): Ending {
  if (end.outcome === 'done') return end;
  if (end.outcome !== 'interrupted' && !end.isCutShort)
    return { ...end, mayGoOn: undefined, isOverBudget: true };
  return ending('interrupted', `the turn was interrupted: ${cause}`, { isOverBudget: true });
}

function cutShort(exit: string): Ending {
  return ending('interrupted', `the turn was cut short: ${exit}`, { isCutShort: true });
}

function outlookOf(
  { outcome, isCutShort }: Ending,
  turns: RecordedTurn[],
  { text, screen }: Evidence,
): Pick<Ending, 'limit' | 'mayGoOn' | 'isPromptLost'> {
  const [first, last] = [turns[0], turns.at(-1)];
  if (!first || !last) return {};
  const fault = outcome === 'failed' ? last.fault : undefined;
  const resetsAtMs = fault?.kind === 'limit' ? (fault.resetsAtMs ?? last.resetsAtMs ?? null) : undefined;
  const resetsAt = resetsAtMs ? new Date(resetsAtMs).toISOString() : null;
  const reason = isCutShort ? 'interrupted' : fault?.kind;
  // No prompt can finish a command such as /compact. One that stands for a prompt is recorded as that.
  const isWork = isSlashCommand(text ?? '')
    ? !first.isCommand && first.hasOutput && first.prompts.some((prompt) => isSlashCommand(prompt.text))
    : first.prompts.length > 0 || first.hasOutput || first.isAfterLimit;
  // The next prompt would be taken for the answer to a question.
  const mayGoOn = isWork && last.questions.length === 0 && !screen.wasInterrupted ? reason : undefined;
  return {
    ...(resetsAtMs !== undefined && { limit: { resetsAt } }),
    ...(mayGoOn && { mayGoOn }),
    ...(mayGoOn && fault?.dropsPrompt && !first.hasOutput && { isPromptLost: true }),
  };
}

/** A turn goes on in the one in which its subagent reports, or in which its question is answered. */
function follow(first: RecordedTurn, all: RecordedTurn[]): { turns: RecordedTurn[]; helpers: string[] } {
  const turns = [first];
  let { helpers } = first;
  let last = first;
  for (const turn of all.slice(all.indexOf(first) + 1)) {
    if (last.error !== null || last.end === 'interrupted' || last.end === 'refused') break;
    const reports = turn.heard.filter(({ id }) => helpers.includes(id));
    const isAnswer = last.questions.length > 0 && turn.prompts.length > 0 && !turn.isCommand;
    if (reports.length === 0 && !isAnswer) continue;
    helpers = [...helpers.filter((id) => !reports.some((report) => report.id === id)), ...turn.helpers];
    last = reports.some(({ isStopped }) => isStopped) ? { ...turn, end: 'interrupted' } : turn;
    turns.push(last);
  }
  return { turns, helpers };
}

function hasRested({ reports }: Evidence, ms: number): boolean {
  return reports.restedMs !== null && reports.restedMs >= ms;
}

function byRecord(last: RecordedTurn, helpers: string[], evidence: Evidence): Step {
  const { reports, screen, exit } = evidence;
  if (last.end === 'interrupted') return INTERRUPTED;
  if (last.end === 'refused') return refused(last.error);
  const mayGoOn = last.isProvisional && exit === null && last.fault?.kind !== 'limit';
  if (mayGoOn && !hasRested(evidence, reports.hasWorked ? 0 : PATIENCE_MS.unreportedTurn)) return 'running';
  // At a usage limit the program may open a menu at once, and so not come to rest.
  const isOver = last.end !== null || last.fault?.kind === 'limit';
  if (last.error !== null && (isOver || exit !== null || hasRested(evidence, 0)))
    return ending('failed', last.error);
  const hasEndedWell =
    last.end === 'done' ||
    (last.hasFinished &&
      (last.end === 'left' ||
        (reports.ending?.state === 'done' && hasRested(evidence, PATIENCE_MS.finishedWithoutMark))));
  if (!hasEndedWell) {
    // An interruption before the model's first word leaves no mark.
    if (last.end === 'left') return INTERRUPTED;
    if (exit !== null) return cutShort(exit);
    const isInterrupted = screen.wasInterrupted && reports.ending?.state !== 'done';
    if (isInterrupted && hasRested(evidence, PATIENCE_MS.interruption)) return INTERRUPTED;
    const problem = evidence.transcript?.problem ?? null;
    const patienceMs = reports.hasWorked ? PATIENCE_MS.record : PATIENCE_MS.recordOfUnseenTurn;
    return hasRested(evidence, problem === null ? patienceMs : 0)
      ? unrecorded(evidence, problem ?? "its transcript does not show the turn's end")
      : 'running';
  }
  // It opened a turn, and dropped the prompt before the model saw it.
  if (
    !last.hasOutput &&
    last.prompts.length === 0 &&
    evidence.text !== null &&
    !isSlashCommand(evidence.text)
  )
    return screen.complaint !== null || exit !== null || hasRested(evidence, PATIENCE_MS.errorText)
      ? refused(screen.complaint)
      : 'typed';
  // The model may have stopped a subagent, or read its result, and then there is no report.
  const isHandedOff =
    helpers.some((id) => reports.parts.includes(id)) ||
    (helpers.length > 0 && !hasRested(evidence, PATIENCE_MS.helperReports));
  if (isHandedOff) return exit === null ? 'handed-off' : cutShort(exit);
  if (last.questions.length > 0) return exit === null ? 'asking' : cutShort(exit);
  const isCommand = last.isCommand || (!last.hasOutput && isSlashCommand(evidence.text ?? ''));
  return ending('done', null, { answer: last.answer ?? (isCommand ? null : '') });
}

function refused(reason: string | null): Ending {
  return ending('failed', `its program did not take the prompt${reason === null ? '' : `: ${reason}`}`);
}

function unrecorded({ reports }: Evidence, problem: string): Ending {
  if (reports.ending?.state === 'error')
    return ending('failed', reports.ending.message ?? 'it reported an error');
  return ending('unknown', problem, { isUnrecorded: reports.ending?.state === 'done' });
}

function withoutRecord(evidence: Evidence, problem: string | null): Step {
  const { text, reports, screen, exit } = evidence;
  if (evidence.hasQuit && /^\/(exit|quit)\s*$/.test(text ?? '')) return ending('done', null);
  if (exit !== null)
    return ending('unknown', `${exit}, and ${problem ?? 'its transcript does not show the prompt'}`, {
      isCutShort: true,
    });
  if (screen.wasInterrupted && reports.ending?.state === 'idle' && !screen.hasShownMenu)
    return hasRested(evidence, PATIENCE_MS.interruption) ? INTERRUPTED : 'typed';
  if (reports.ending?.state === 'error' && hasRested(evidence, problem === null ? PATIENCE_MS.errorText : 0))
    return unrecorded(evidence, '');
  if (screen.wasErased && screen.isBoxEmpty && hasRested(evidence, PATIENCE_MS.erasure))
    return refused(screen.complaint ?? STAYED_IN_BOX);

  // Neither program records all of its own commands. It has taken one if it cleared its box without complaint.
  const commandMs =
    reports.hasWorked && !screen.hasShownMenu ? PATIENCE_MS.commandThatWorked : PATIENCE_MS.command;
  const isQuiet = screen.isBoxEmpty && hasRested(evidence, commandMs);
  if (isQuiet && screen.complaint !== null) return refused(screen.complaint);
  if (isQuiet && isSlashCommand(text ?? '') && (problem === null || !reports.hasWorked))
    return ending('done', null);

  if (!reports.hasWorked) return hasRested(evidence, PATIENCE_MS.turnBegins) ? NO_TURN : 'typed';
  if (hasRested(evidence, problem === null ? PATIENCE_MS.record : PATIENCE_MS.errorText))
    return unrecorded(evidence, problem ?? 'its transcript does not show the prompt');
  return problem === null ? 'typed' : 'running';
}

const STAYED_IN_BOX = 'it stayed in the input box, and was cleared. Does Enter submit there?';
const NO_TURN = ending('unknown', 'the text was typed, but no turn began');

function byReports(evidence: Evidence): Step {
  const { reports, screen, exit } = evidence;
  if (reports.ending?.state === 'error') return unrecorded(evidence, '');
  // Only a program with a profile shows any of these.
  const isQuiet = screen.isBoxEmpty && hasRested(evidence, PATIENCE_MS.command);
  if (screen.complaint !== null && (isQuiet || reports.ending)) return refused(screen.complaint);
  if (isQuiet && screen.wasErased && !reports.hasWorked) return refused(STAYED_IN_BOX);
  if (isQuiet && !reports.hasWorked && isSlashCommand(evidence.text ?? '')) return ending('done', null);
  // Such a program need not tell `idle` from `done`.
  if (reports.ending)
    return reports.ending.state === 'idle' && screen.wasInterrupted ? INTERRUPTED : ending('done', null);
  if (exit !== null)
    return reports.hasWorked
      ? cutShort(exit)
      : ending('unknown', `${exit}, and no turn was seen`, { isCutShort: true });
  if (reports.hasWorked) return 'running';
  return hasRested(evidence, PATIENCE_MS.turnBegins) ? NO_TURN : 'typed';
}
