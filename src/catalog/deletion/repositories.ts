/** The entries by which version control systems other than git mark the top of a checkout. */
export const OTHER_CHECKOUT_MARKS = [
  '.hg',
  '.jj',
  '.sl',
  '.svn',
  '.bzr',
  '.pijul',
  '_darcs',
  '.fslckout',
  '_FOSSIL_',
];

const BARE_REPOSITORIES = [
  ['HEAD', 'objects'],
  // Subversion's
  ['format', 'db', 'hooks'],
];

/** Whether a folder with these entries is a checkout or a bare repository, and so may hold history. */
export function isRepository(names: string[]): boolean {
  return (
    names.some((name) => name === '.git' || OTHER_CHECKOUT_MARKS.includes(name)) ||
    BARE_REPOSITORIES.some((marks) => marks.every((mark) => names.includes(mark)))
  );
}
