import { randomBytes } from 'node:crypto';
import type { ScreenRules } from '../../adapters/profile/screen-rules.js';
import type { ScreenView, ShownDialog } from '../../adapters/screen.js';
import type { ToolCall } from '../../adapters/transcript-item.js';
import { toPlainLine } from '../../base/text.js';
import { withoutSpaces } from '../prompts/matching.js';
import { type DialogOption, isBetweenTurns, MAX_MESSAGE_LENGTH } from './activity.js';
import type { BoxWatch } from './input-box.js';
import { type Request, requestOf } from './request.js';
import { footOf, guessQuestion, showsKeyHints } from './screen-reading.js';
import type { Status } from './status-records.js';

/** A program redraws in many writes, so each thing must have been on the screen for a while before it counts. */
const LASTS_MS = {
  known: 90,
  // The transcript, which has the whole command, is written a moment later.
  knownWithoutCall: 600,
  // The dialog that was answered may take this long to close.
  answered: 2000,
  menu: 700,
  // Codex says that it is blocked up to a second before it shows why.
  reported: 3000,
  // On a busy machine, a screen may be half drawn for seconds.
  unrecognised: 5000,
  unrecognisedAtStart: 10_000,
  mute: 30_000,
};

// Claude Code asks only once whether its terminal takes reports, and does not wait long for the answer.
const MUTE = 'it reports no state, as when it was started on a very busy machine; restart it';

export function newDialogId(): string {
  return randomBytes(4).toString('hex');
}

interface Known {
  id: string;
  sinceMs: number;
  shown: ShownDialog;
  /** Its words, however they are wrapped. */
  words: string;
  request: Request;
  isAnswered: boolean;
}

/** What is in the input box's place: a dialog that the adapter knows, another one, or an unrecognised screen. */
export class DialogWatch {
  /** Undefined while there is nothing that has lasted. */
  status: Status | undefined;
  known: Known | undefined;
  /** Whether the screen showed `known` at the last look. */
  isShown = false;
  /** How many known ones have been seen to close. */
  closed = 0;
  /** An option may have been chosen that allows more than once. */
  hasAllowedAlways = false;
  /** The calls that may be waiting for an approval. */
  calls: () => ToolCall[] = () => [];
  private muteSinceMs: number | undefined;
  private other: { id: string; sinceMs: number; hasHints: boolean; message: string | null } | undefined;

  constructor(
    private readonly rules: ScreenRules | undefined,
    private readonly box: BoxWatch,
    private readonly view: () => ScreenView,
  ) {}

  /** Something is there that has not lasted yet. */
  get isUnsettled(): boolean {
    return this.status === undefined
      ? !!(this.known ?? this.other ?? this.muteSinceMs)
      : !!this.known && !this.isShown;
  }

  clear(): void {
    if (this.known) this.closed += 1;
    this.status = this.known = this.other = this.muteSinceMs = undefined;
    this.isShown = false;
  }

  /** Someone's key may have answered it, and the next may look the same. */
  renewId(): void {
    const { known, status } = this;
    if (!known) return;
    Object.assign(known, { id: newDialogId(), sinceMs: performance.now() });
    if (status?.dialog) this.status = { ...status, dialog: { ...status.dialog, id: known.id } };
  }

  /** `label` is that of the option, if it is known. */
  noteChoice(label: string | undefined): void {
    const { kind, options = [] } = this.known?.shown ?? {};
    this.hasAllowedAlways ||=
      kind === 'permission' &&
      options.some((one) => one.effect === 'allow-always' && one.label === (label ?? one.label));
  }

  noteAnswered(): void {
    this.renewId();
    if (this.known) this.known.isAnswered = true;
    this.status = undefined;
  }

  /** `expectsReports`: the program has asked whether it may report. */
  look(reported: Status, expectsReports = true): void {
    const isReported = reported.state === 'blocked';
    const isHidden = this.box.state() === 'hidden';
    if (!isHidden && reported.state === 'unknown' && expectsReports && this.rules) return this.noteMute();
    this.muteSinceMs = undefined;
    if (!isReported && !isHidden) return this.clear();
    const screen = this.view();
    const shown = this.rules?.readDialog(screen, isReported ? (reported.kind ?? undefined) : undefined);
    this.isShown = shown !== undefined;
    if (shown) return this.noteKnown(shown, reported);
    if (this.known && !isHidden) this.clear();
    this.noteOther(screen, reported, isHidden);
  }

  private noteMute(): void {
    const sinceMs = this.muteSinceMs ?? performance.now();
    this.clear();
    this.muteSinceMs = sinceMs;
    if (performance.now() - sinceMs >= LASTS_MS.mute)
      this.status = { state: 'blocked', kind: 'screen', message: MUTE };
  }

  private noteKnown(shown: ShownDialog, reported: Status): void {
    this.other = undefined;
    const words = withoutSpaces([shown.kind, ...shown.above, ...shown.detail, ...shown.below].join(''));
    const request = requestOf(shown, this.calls());
    const before = this.known?.request.callId;
    const isSame = before === undefined ? this.known?.words === words : before === request.callId;
    const isNext =
      this.known?.isAnswered && shown.answersAbove && shown.answersAbove !== this.known.shown.answersAbove;
    if (!isSame || isNext) this.clear();
    const known = (this.known ??= {
      id: newDialogId(),
      sinceMs: performance.now(),
      shown,
      words,
      request,
      isAnswered: false,
    });
    Object.assign(known, { shown: withSeenOptions(shown, known.shown), words, request });

    const awaitsCall = request.callId === undefined && (shown.detail.length > 0 || shown.isCut);
    const lastsMs = known.isAnswered
      ? LASTS_MS.answered
      : awaitsCall
        ? LASTS_MS.knownWithoutCall
        : LASTS_MS.known;
    const isAtLimit = !this.status && this.rules?.atLimit(this.view()) === 'asks';
    if (!this.status && performance.now() - known.sinceMs < (isAtLimit ? LASTS_MS.reported : lastsMs)) return;
    const options = known.shown.options.map(({ label, effect, description }): DialogOption => ({
      label,
      effect,
      ...(description && { description }),
    }));
    // Claude Code's own line names a short command. It says no more of a long one, and stays on its first question.
    const isOwnLineEnough = shown.kind === 'permission' && reported.message?.includes(': ');
    this.status = {
      state: 'blocked',
      kind: shown.kind === 'question' ? 'question' : 'permission',
      message: isOwnLineEnough ? reported.message : toPlainLine(request.text, MAX_MESSAGE_LENGTH),
      dialog: {
        id: known.id,
        request: request.text,
        options,
        ...(shown.isCut && request.callId === undefined && { isPartial: true }),
        ...(shown.options.some(({ isTicked }) => isTicked !== undefined) && { takesSeveral: true }),
        ...(shown.kind === 'trust' && { asksTrust: true }),
      },
    };
  }

  private noteOther(screen: ScreenView, reported: Status, isBoxHidden: boolean): void {
    const isReported = reported.state === 'blocked';
    const menu = isBoxHidden ? this.rules?.readSign('menu', screen) : undefined;
    // Above an input box, such words are the conversation's, even if a redraw hid the box when they were first seen.
    const hasHints = isBoxHidden && (!!this.other?.hasHints || showsKeyHints(screen.lines) || !!menu);
    // Until it reports, it may only be starting.
    if (!isReported && !hasHints && !isBetweenTurns(reported.state)) return this.clear();
    const { text, isSignIn } = guessQuestion(screen);
    const message = isReported ? (reported.message ?? text) : menu ? `a menu is open: ${menu.text}` : text;
    const other = (this.other ??= { id: newDialogId(), sinceMs: performance.now(), hasHints, message });
    if (isReported && reported.message !== null && other.message !== message) other.id = newDialogId();
    Object.assign(other, { hasHints, message });
    if (performance.now() - other.sinceMs < this.patienceMs(isReported, hasHints)) return;

    if (this.known) this.closed += 1;
    this.known = undefined;
    if (!isReported && !hasHints) {
      const foot = toPlainLine(footOf(screen).slice(-4).join(' '), MAX_MESSAGE_LENGTH);
      const shows = foot === '' ? 'which is blank' : `which ends: ${foot}`;
      this.status = {
        state: 'blocked',
        kind: 'screen',
        message: `tenure does not recognise its screen, ${shows}`,
      };
      return;
    }
    const kind = isReported ? reported.kind : isSignIn ? 'auth' : 'question';
    const request = (this.rules ? null : message) ?? footOf(screen).join('\n');
    const told = this.rules || !isReported ? message : reported.message;
    this.status = { state: 'blocked', kind, message: told, dialog: { id: other.id, request, options: [] } };
  }

  private patienceMs(isReported: boolean, hasHints: boolean): number {
    if (isReported && !this.rules) return 0;
    // `auto-continue` closes this one, and then nobody need be called.
    if (this.rules?.atLimit(this.view()) === 'asks') return LASTS_MS.reported;
    if (hasHints && !this.known) return LASTS_MS.menu;
    if (isReported || hasHints) return LASTS_MS.reported;
    return this.rules && !this.box.hasBeenShown ? LASTS_MS.unrecognisedAtStart : LASTS_MS.unrecognised;
  }
}

/** A list that scrolls still has the options that have left the screen. */
function withSeenOptions(shown: ShownDialog, before: ShownDialog): ShownDialog {
  const { options, firstShown } = shown;
  if (firstShown === undefined) return shown;
  const seen = before.options.map((option) => ({ ...option, isSelected: false }));
  const above = options.slice(0, firstShown).map((option, index) => seen[index] ?? option);
  return { ...shown, options: [...above, ...options.slice(firstShown), ...seen.slice(options.length)] };
}
