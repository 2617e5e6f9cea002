import { isUtf8 } from 'node:buffer';
import { escapeControls } from '../base/text.js';
import { formatJson, mergeJson, readJson } from './json.js';
import type { FileState } from './paths.js';
import { Refusal } from './refusal.js';
import type { Edit, Json, JsonObject, Target } from './types.js';

const BOM = '\ufeff';

/** What a file holds once its edits are made, in order, to `before`. */
export function composeContent({ path, edits }: Target, before: Buffer = Buffer.alloc(0)): Buffer {
  return edits.reduce((bytes: Buffer, edit) => {
    if (edit.kind === 'replace') return edit.bytes;
    return edit.kind === 'json-upsert'
      ? upsertJson(path, bytes, edit.patch)
      : ensureLine(path, bytes, edit.line);
  }, before);
}

/** A file keeps its mode, except that a copy is executable just if its source is. */
export function composeMode(edits: Edit[], before: FileState | undefined): number {
  const sourceMode = edits.findLast((edit) => edit.kind === 'replace')?.sourceMode;
  if (sourceMode === undefined) return before?.mode ?? 0o666;
  // A new copy is as private as its source, but writable even if that lies in a read-only store.
  if (!before) return (sourceMode & 0o777) | 0o600;
  if ((sourceMode & 0o100) === (before.mode & 0o100)) return before.mode;
  return sourceMode & 0o100 ? before.mode | ((before.mode & 0o444) >> 2) : before.mode & ~0o111;
}

export function hasLine(bytes: Buffer, line: string): boolean {
  const lines = bytes
    .toString('utf8')
    .replace(/^\ufeff/, '')
    .split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines.includes(line);
}

/** The text that adds `lines` to a file, with that file's own line ending. */
export function textToAppend(bytes: Buffer, lines: string[]): string {
  const ending = lineEnding(bytes);
  const midLine = bytes.length > 0 && bytes.at(-1) !== 0x0a;
  return (midLine ? ending : '') + lines.join(ending) + ending;
}

function lineEnding(bytes: Buffer): string {
  return bytes[bytes.indexOf('\n') - 1] === 0x0d ? '\r\n' : '\n';
}

function ensureLine(path: string, bytes: Buffer, line: string): Buffer {
  if (bytes.includes(0)) throw new Refusal(`${path} is binary or UTF-16; save it as UTF-8 text.`);
  return hasLine(bytes, line) ? bytes : Buffer.concat([bytes, Buffer.from(textToAppend(bytes, [line]))]);
}

function upsertJson(path: string, bytes: Buffer, patch: JsonObject): Buffer {
  if (!isUtf8(bytes)) throw new Refusal(`${path} is not UTF-8; save it as UTF-8.`);
  const text = bytes.toString('utf8');
  const bom = text.startsWith(BOM) ? BOM : '';
  const base = text.trim() === '' ? undefined : readObject(path, text.slice(bom.length));
  const merged = mergeJson(base, patch);
  // A file that already says all this is left as its owner laid it out.
  if (merged === base) return bytes;
  return Buffer.from(`${bom}${formatJson(merged)}\n`.replaceAll('\n', lineEnding(bytes)));
}

function readObject(path: string, text: string): Json {
  try {
    const value = readJson(text);
    if (value instanceof Map) return value;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Refusal(`${path} is not valid JSON (${escapeControls(error.message)}); fix or remove it.`);
  }
  throw new Refusal(`${path} holds no JSON object to merge into; fix or remove it.`);
}
