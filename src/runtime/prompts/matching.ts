import type { RecordedTurn } from '../../adapters/turn-log.js';

/* Telling a prompt's own text in what a program has recorded, or shows. */

// A program shows a long paste as a label, and records an image's path as one.
const LABEL = /\[(?:Pasted|[Pp]aste #|Saved pasted|📷|📄|Image|\.\.\.Truncated)[^\]]*\]/;

/** A slash command is for the program itself, and need not start a turn. */
export function isSlashCommand(text: string): boolean {
  return /^\/[\w:-]+(\s|$)/.test(text);
}

/** Programs change white space, and control characters are typed as their pictures. */
export function withoutSpaces(text: string): string {
  return text.normalize().replace(/[\s\p{C}\u2400-\u2421]/gu, '');
}

/** What is sure to look the same on any screen. */
export function plainLetters(text: string): string {
  return text.normalize('NFKD').replace(/[^\p{L}\p{N}]/gu, '');
}

/** Whether all that is `shown` can have come from `text`. */
export function comesFrom(shown: string, text: string): boolean {
  const letters = plainLetters(text);
  return shown.split(LABEL).every((piece) => letters.includes(plainLetters(piece)));
}

interface Typed {
  text: string | null;
  typedAtMs: number;
  othersTypedAtMs: number;
}

/** The turn in which the program took this text, or refused it. */
export function findTurn(
  turns: RecordedTurn[],
  { text, typedAtMs, othersTypedAtMs }: Typed,
): RecordedTurn | undefined {
  const later = turns.filter(({ atMs }) => atMs >= typedAtMs);
  if (text === null) return later.find(({ isCommand, end }) => !isCommand && end !== 'refused');
  const typed = withoutSpaces(text);
  const hasSameText = (turn: RecordedTurn): boolean =>
    turn.prompts.some((prompt) => prompt.atMs >= typedAtMs && withoutSpaces(prompt.text) === typed);
  // While nobody else has typed, less will do. A turn that was woken by background work is nobody's.
  const isOwn = ({ atMs, prompts, end, heard, hasOutput }: RecordedTurn): boolean => {
    if (atMs < typedAtMs || atMs >= othersTypedAtMs) return false;
    if (prompts.length === 0)
      return heard.length === 0 && end !== null && (isSlashCommand(text) || !hasOutput);
    // A command is recorded by its full name, or as the prompt that it stands for.
    return (
      isSlashCommand(text) ||
      // A program may take pasted paths for files to attach.
      prompts.some(
        (prompt) => prompt.text.startsWith('@') && plainLetters(prompt.text) === plainLetters(text),
      ) ||
      prompts.some((prompt) => LABEL.test(prompt.text) && comesFrom(prompt.text, text))
    );
  };
  return turns.find(hasSameText) ?? later.find(isOwn);
}
