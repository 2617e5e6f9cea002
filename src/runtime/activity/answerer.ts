import type { ShownOption } from '../../adapters/screen.js';
import { toPlainLine } from '../../base/text.js';
import { recordEvent } from '../../catalog/journal.js';
import type { SpawnPlan } from '../keeper/launch.js';
import type { Choice, Reply, RequestBody } from '../keeper/protocol.js';
import { comesFrom, plainLetters } from '../prompts/matching.js';
import type { Dialog } from './activity.js';
import { isOutOfView, type Plan, planAnswer, refusal } from './answer-plan.js';
import { endlessJob, type Job } from './prompt-line.js';
import { withoutKeys } from './prompt-text.js';
import type { Prompter } from './prompter.js';
import { isKeyPending } from './readiness.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

type AnswerJob = Job & Omit<RequestBody<'answer'>, 'tag'>;
type Result = Pick<Reply<'answer'>, 'outcome'> & Partial<Reply<'answer'>>;

// Both programs drop the keys that come just after a dialog has opened, or put them into the input box.
const TAKES_KEYS_AFTER_MS = 1000;
const KEY_SHOWS_WITHIN_MS = 10_000;
const CLOSES_WITHIN_MS = 15_000;
const TURN_BEGINS_MS = 2000;
const MOST_EVENT_CHARACTERS = 1000;
const SHOWN_TAIL_LETTERS = 20;

/** Answers a dialog by compare-and-swap: only the one with this id, and only once. */
export class Answerer {
  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly prompter: Prompter,
    private readonly typist: Typist,
  ) {}

  async answer(job: AnswerJob): Promise<Reply<'answer'>> {
    const { tracker, turns } = this;
    await this.typist.until(job, 0, () => true);
    const { dialog } = tracker.activity;
    const [before, { latest }] = [turns.open.at(-1), turns];
    const result =
      dialog?.id === job.dialogId ? await this.answerThis(job, dialog) : ({ outcome: 'changed' } as const);
    if (dialog && (result.outcome === 'answered' || result.outcome === 'unconfirmed'))
      this.note(job.choice, dialog, result);
    // An answer between turns may begin one, as when a plan is accepted.
    if (result.outcome === 'answered' && !before && latest)
      await this.typist.until(job, TURN_BEGINS_MS, () => turns.latest !== latest);
    const going = before ?? (turns.latest === latest ? undefined : turns.latest);
    const turn = going ? { id: going.key.id, isPrompted: going.promptId !== null } : null;
    return { message: null, label: null, isReasonDue: false, turn, ...result, activity: tracker.activity };
  }

  private async answerThis(job: AnswerJob, dialog: Dialog): Promise<Result> {
    const { tracker, typist } = this;
    const { dialogs } = tracker;
    if (tracker.activity.kind === 'permission' && !job.mayPermit) return { outcome: 'forbidden' };
    if (!dialogs.status) return this.answerByPrompt(job, dialog);
    if (!dialogs.known || dialogs.known.shown.hasDraft) return { outcome: 'unknown-dialog' };
    if (!isOutOfView(dialogs.known.shown, job.choice)) planAnswer(dialogs.known.shown, job.choice);

    const isUp = (): boolean => tracker.activity.dialog?.id === dialog.id;
    const takesKeys = (): boolean =>
      dialogs.isShown &&
      !isKeyPending(tracker) &&
      performance.now() - (dialogs.known?.sinceMs ?? 0) >= TAKES_KEYS_AFTER_MS;
    const result = await typist.alone(
      job,
      async () => {
        await this.scrollTo(job.choice, isUp);
        return isUp() && dialogs.known
          ? this.carryOut(planAnswer(dialogs.known.shown, job.choice), isUp)
          : undefined;
      },
      () => !isUp() || takesKeys(),
    );
    return (
      result ??
      (isUp() ? { outcome: 'failed', message: 'it was not ready for a key in time' } : { outcome: 'changed' })
    );
  }

  /** Goes down a list that scrolls, until it has shown the option for this answer, or its end. */
  private async scrollTo(choice: Choice, isUp: () => boolean): Promise<void> {
    const { dialogs } = this.tracker;
    const selected = (): number => dialogs.known?.shown.options.findIndex((one) => one.isSelected) ?? -1;
    for (
      let at = -1;
      isUp() && dialogs.known && isOutOfView(dialogs.known.shown, choice) && selected() > at;
    ) {
      at = selected();
      await this.typist.press('down');
      await this.typist.until(endlessJob(), KEY_SHOWS_WITHIN_MS, () => !isUp() || selected() !== at);
    }
  }

  /** It is finished even if the sender goes, since half an answer would be left in the dialog. */
  private async carryOut(plan: Plan, isUp: () => boolean): Promise<Result> {
    const { tracker, typist } = this;
    const { dialogs } = tracker;
    const { label } = plan;
    if (!(await this.prepare(plan, isUp)))
      return isUp()
        ? { outcome: 'failed', message: 'its dialog did not follow the keys' }
        : { outcome: 'changed' };
    const { closed } = dialogs;
    // Never pressed twice: if the first was only slow, the second would answer the next dialog.
    const pressed = typist.press(
      ...(plan.way === 'keys'
        ? plan.keys
        : plan.way === 'tick'
          ? (dialogs.known?.shown.submitKeys?.slice(-1) ?? ['tab'])
          : ['enter']),
    );
    if (plan.way === 'keys' && plan.isDenial) tracker.keyboard.lastInterruptAtMs = performance.now();
    dialogs.noteChoice(label);
    dialogs.noteAnswered();
    await pressed;
    const isClosed = (): boolean => dialogs.closed > closed || tracker.reporter.presence === 'gone';
    const outcome = (await typist.until(endlessJob(), CLOSES_WITHIN_MS, isClosed)) || typist.hasProgramEnded;
    return {
      outcome: outcome ? 'answered' : 'unconfirmed',
      label,
      isReasonDue: plan.way === 'keys' && plan.isReasonDue,
    };
  }

  /** All the keys before the deciding one. The screen must show the effect of each. */
  private async prepare(plan: Plan, isUp: () => boolean): Promise<boolean> {
    const { tracker, typist } = this;
    const { dialogs } = tracker;
    const options = (): ShownOption[] => dialogs.known?.shown.options ?? [];
    const selected = (): number => options().findIndex(({ isSelected }) => isSelected);
    const shows = async (typed: Promise<boolean>, isSo: () => boolean): Promise<boolean> =>
      (await typed) &&
      (await typist.until(endlessJob(), KEY_SHOWS_WITHIN_MS, () => !isUp() || (dialogs.isShown && isSo()))) &&
      isUp();
    const select = async (row: number): Promise<boolean> => {
      for (let at = selected(), steps = 0; at !== row; at = selected(), steps += 1)
        if (
          steps > options().length ||
          !(await shows(typist.press(at < row ? 'down' : 'up'), () => selected() !== at))
        )
          return false;
      return true;
    };

    if (plan.way === 'keys') return true;
    if (plan.way === 'tick') {
      const { tickKeys = ['space'], submitKeys } = dialogs.known?.shown ?? {};
      for (const [row, { isTicked = false, keys }] of options().entries()) {
        const isDone = (): boolean => options()[row]?.isTicked === plan.rows.includes(row);
        if (
          isTicked !== plan.rows.includes(row) &&
          !((keys || (await select(row))) && (await shows(typist.press(...(keys ?? tickKeys)), isDone)))
        )
          return false;
      }
      if (submitKeys && !(await select(0))) return false;
      // These may lead to a line that is no option, where the dialog is not recognised.
      for (const key of submitKeys?.slice(0, -1) ?? []) {
        const at = selected();
        const hasMoved = (): boolean => !dialogs.isShown || selected() !== at;
        if (!(await typist.press(key)) || !(await typist.until(endlessJob(), KEY_SHOWS_WITHIN_MS, hasMoved)))
          return false;
      }
      return isUp();
    }
    // Its digit opens a text field. The keys of an option that denies would close the dialog.
    const option = options()[plan.row];
    const ownKeys = option?.effect === 'text' ? option.keys : undefined;
    if (!ownKeys && !(await select(plan.row))) return false;
    if (plan.way === 'pick') return true;
    const screen = (): string => tracker.view().lines.join('\n');
    let before = screen();
    const keys = [...(ownKeys ?? []), ...plan.keys];
    if (keys.length > 0 && !(await shows(typist.press(...keys), () => screen() !== before))) return false;
    before = screen();
    const text = withoutKeys(plan.text);
    // If a later question of the same dialog is cancelled, Claude Code puts these words into its input box.
    tracker.box.own = { text: `${tracker.box.own?.text ?? ''}\n${text}`, sinceMs: performance.now() };
    const tail = plainLetters(text).slice(-SHOWN_TAIL_LETTERS);
    const hasText = (): boolean =>
      screen() !== before && (comesFrom(tail, screen()) || screen().includes('[Paste'));
    return (await shows(typist.paste(text), hasText)) && (!!ownKeys || selected() === plan.row);
  }

  /** Codex may ask without a dialog, and takes the next prompt for the answer. */
  private async answerByPrompt(job: AnswerJob, dialog: Dialog): Promise<Result> {
    const { choice } = job;
    const isOne = choice.kind === 'option' && choice.options.length === 1;
    const label = isOne ? dialog.options[(choice.options[0] ?? 0) - 1]?.label : undefined;
    const text = choice.kind === 'text' ? choice.text : label;
    if (text === undefined)
      throw refusal('it asks a question; answer with --text or one of its options, or interrupt it');
    const isUp = (): boolean => this.tracker.activity.dialog?.id === dialog.id;
    // A word that starts with a slash would be a command.
    const reply = await this.prompter.prompt(job, { ...job, text: text.replace(/^\//, ' /') }, isUp);
    if (reply.outcome === 'submitted') return { outcome: 'answered', label: label ?? null };
    if (reply.typedAt === null && !isUp()) return { outcome: 'changed' };
    return {
      outcome: reply.typedAt !== null && !reply.ending ? 'unconfirmed' : 'failed',
      message: reply.message,
    };
  }

  private note(choice: Choice, { id, request }: Dialog, { outcome, label = null }: Result): void {
    const { site, runtimeId, claim } = this.plan;
    const words = choice.kind === 'text' ? choice.text : choice.kind === 'deny' ? choice.reason : null;
    const details = {
      dialogId: id,
      request: toPlainLine(request, MOST_EVENT_CHARACTERS),
      answer: choice.kind,
      label,
      text: words && toPlainLine(words, MOST_EVENT_CHARACTERS),
      isConfirmed: outcome === 'answered',
    };
    const message = `${choice.kind === 'option' ? label : choice.kind}: ${toPlainLine(request, 200)}`;
    recordEvent(site, { type: 'answer', agent: claim.agent, runtimeId, message, details });
  }
}
