/** What drives a terminal, reorders a line or hides text. Joiners and variation selectors stay, for scripts and emoji. */
export const INVISIBLE =
  /[\p{Cc}\p{Bidi_C}\u200b\u2028\u2029\u2060-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/gu;

/** Makes text safe to print on one line of a terminal. */
export function escapeControls(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    if (character === '\n') return '\\n';
    if (character === '\t') return '\\t';
    return `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}

/** The same for text of many lines, which keeps them and its tabs. */
export function escapeInText(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/[^\t\n]+/g, escapeControls);
}
