import fs from 'node:fs';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { fileURLToPath } from 'node:url';
import { BUILD } from '../../base/build-info.js';
import { bestEffort, readOr } from '../../base/errors.js';
import { parseJsonObject } from '../../base/json.js';
import type { TaskKind } from '../../spec/types.js';

const BUNDLE = fileURLToPath(import.meta.url);

/** Writes an uncaught error to stderr, which is `keepers.log`. */
export function logCrash(kind: TaskKind, error: unknown): void {
  const stack = (error instanceof Error && error.stack) || String(error);
  const heading = `${new Date().toISOString()} ${kind} keeper, pid ${process.pid}, tenure ${BUILD.version}`;
  bestEffort(() => fs.writeSync(2, `${heading}\n${withSourceLines(stack)}\n`));
}

/** The map is read only now, so it costs no memory. If an upgrade has removed it, the function names remain. */
function withSourceLines(stack: string): string {
  const payload = parseJsonObject(readOr(() => fs.readFileSync(`${BUNDLE}.map`, 'utf8'), ''));
  if (!payload) return stack;
  const map = new SourceMap(payload as unknown as SourceMapPayload);
  return stack.replaceAll(BUNDLE, '\0').replace(/\0:(\d+):(\d+)/g, (_, line: string, column: string) => {
    const found = map.findOrigin(Number(line), Number(column));
    return 'fileName' in found
      ? `${found.fileName.replace(/^(\.\.\/)+/, '')}:${found.lineNumber}:${found.columnNumber}`
      : `${BUNDLE}:${line}:${column}`;
  });
}
