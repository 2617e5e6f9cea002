const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index} of many`).join('\n');

/** Ways to word a prompt round its mark. */
export const WORDINGS = {
  plain: (mark) => `${mark} please`,
  lines: (mark) => `${mark} first\n\n  second\n1. Yes\n2. No`,
  tall: (mark, random) => `${mark}\n${lines(Math.round(random.between(30, 300)))}`,
  wide: (mark, random) => `${mark} ${'long words '.repeat(random.between(20, 900))}end`,
  unbroken: (mark, random) => `${mark}${'x'.repeat(random.between(100, 1500))}`,
  unicode: (mark) => `${mark} 日本語 👩‍👩‍👧 é עברית ❯ ──`,
  keys: (mark) => `${mark} tab\there\r\nbell\x07 \x1b[201~ \x1b[A \x03 end`,
  quotes: (mark) => `"${mark}" 'a' \`b\` $(c) <d> &amp; {"e": 1}`,
  bang: (mark) => `!echo ${mark}`,
  hash: (mark) => `# ${mark}`,
  spaces: (mark) => `  ${mark}  \n\n`,
  backslash: (mark) => `${mark} ends in \\`,
  mention: (mark) => `${mark} look at @note`,
  dollar: (mark) => `${mark} costs $x`,
  digit: (mark) => `1 ${mark}`,
  path: (mark) => `/health answers ${mark} with 500`,
};
