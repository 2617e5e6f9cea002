import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { escapeControls, escapeInText } from '../../../../base/invisible.js';
import type { ChangedFile } from '../../../../operations/work/compare.js';
import { LineCounts } from '../parts/bits.js';
import { plural } from '../parts/words.js';

const PAGE_LINES = 500;
const PAGE_FILES = 200;
// Files after so many lines begin folded.
const MOST_OPEN_LINES = 1500;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** One part for each file, in git's order. A file that has changed its kind has two under the same heading. */
function partsOf(patch: string): string[][] {
  const parts: string[][] = [];
  for (const line of patch.split('\n').slice(0, -1))
    if (line.startsWith('diff --git ') && line !== parts.at(-1)?.[0]) parts.push([line]);
    else parts.at(-1)?.push(line);
  return parts;
}

export function Patch({ files, patch }: { files: ChangedFile[]; patch: string | null }): VNode {
  const [most, setMost] = useState(PAGE_FILES);
  const parts = partsOf(patch ?? '');
  const inPatch = files.filter(({ change }) => change !== 'repository');
  // Lines must never stand under the name of another file.
  const isMatched = parts.length === inPatch.length;
  const linesOf = new Map(isMatched ? inPatch.map((file, index) => [file, parts[index]]) : []);
  let linesBefore = 0;
  return (
    <>
      {files.slice(0, most).map((file) => {
        const lines = linesOf.get(file) ?? [];
        const isOpen = (linesBefore += Math.min(lines.length, PAGE_LINES)) < MOST_OPEN_LINES;
        return <File key={file.path} file={file} lines={lines} beginsOpen={isOpen && lines.length > 0} />;
      })}
      {files.length > most && (
        <button onClick={() => setMost(most + PAGE_FILES)}>
          Show more ({plural(files.length - most, 'file')})
        </button>
      )}
      {!isMatched && <Lines lines={parts.flat()} isRaw />}
    </>
  );
}

function File({
  file,
  lines,
  beginsOpen,
}: {
  file: ChangedFile;
  lines: string[];
  beginsOpen: boolean;
}): VNode {
  const { path, from, change, added, removed } = file;
  const [isOpen, setOpen] = useState(beginsOpen);
  return (
    <details class="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span class="path">{escapeControls(from === null ? path : `${from} → ${path}`)}</span>
        {change !== 'modified' && <span class="badge quiet">{change}</span>}
        {added !== null && removed !== null && <LineCounts added={added} removed={removed} />}
      </summary>
      {isOpen && <Lines lines={lines} />}
    </details>
  );
}

function Lines({ lines, isRaw }: { lines: string[]; isRaw?: boolean }): VNode {
  const [most, setMost] = useState(PAGE_LINES);
  let isInHunk = false;
  // The file's heading says all that these do.
  const isSaid = (line: string): boolean =>
    /^(diff |index |--- |\+\+\+ |rename |similarity |(new|deleted) file mode 100644)/.test(line);
  const wanted = lines.filter((line) => {
    isInHunk = line.startsWith('@@') || (isInHunk && !line.startsWith('diff '));
    return isRaw || isInHunk || !isSaid(line);
  });
  let number = 0;
  return (
    <div class="patch">
      {wanted.slice(0, most).map((line, index) => {
        const [, start] = /^@@ \S+ \+(\d+)/.exec(line) ?? [];
        if (start !== undefined) number = Number(start);
        return (
          <div key={index} class={KINDS[line.charAt(0)]}>
            <span aria-hidden="true">{!isRaw && /^[ +]/.test(line) ? number++ : ''}</span>
            <code>{escapeInText(line.replace(/\r$/, '^M'))}</code>
          </div>
        );
      })}
      {wanted.length > most && (
        <button onClick={() => setMost(most + 4 * PAGE_LINES)}>
          Show more ({plural(wanted.length - most, 'line')})
        </button>
      )}
    </div>
  );
}
