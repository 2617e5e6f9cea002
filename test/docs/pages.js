import fs from 'node:fs';
import { REPOSITORY } from '../support/sandbox.js';

export const read = (path) => fs.readFileSync(REPOSITORY + path, 'utf8');

/** Every Markdown page of the manual, from the repository's root. */
export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...fs
    .readdirSync(`${REPOSITORY}docs`, { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** A page's code blocks, in any language or in the given one. */
export const blocksOf = (page, language = '\\w+') =>
  captures(read(page), new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'));

/** The text under a heading, up to the next one. */
export function sectionOf(page, heading) {
  const section = read(page)
    .split(/^#+ /m)
    .find((part) => part.startsWith(`${heading}\n`));
  if (section === undefined) throw new Error(`${page} has no heading "${heading}"`);
  return section;
}

/** What is written as code in the first column of the tables in `text`. */
export const rowHeads = (text) => captures(captures(text, /^\|([^|]*)\|/gm).join(), /`([^`]+)`/g);
