import { allIssues, type Declarations, errorsIn } from '../declarations.js';
import { readSpecFile } from '../spec-file.js';

/** The paths of specs with errors that hold `text`. What they declare is unknown, so they may mean it. */
export function brokenSpecsMentioning({ files }: Declarations, text: string): string[] {
  return files
    .filter((file) => file.sha256 !== null && errorsIn(allIssues(file)).length > 0)
    .map(({ path }) => path)
    .filter((path) => readSpecFile(path, 'cut').bytes.includes(text));
}
