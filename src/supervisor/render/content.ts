import { isUtf8 } from 'node:buffer';
import { PRIVATE_FILE } from '../../base/files.js';
import { mergeJson, type MergeLog } from './json-merge.js';
import { spliceJson } from './json-splice.js';
import { formatJson, type JsonDocument, readJson } from './json.js';
import type { FileState } from './paths.js';
import { Refusal } from './refusal.js';
import type { Edit, Target, Upsert } from './types.js';

const BOM = '\ufeff';

/** What a file holds once its edits are made, in order, to `before`. */
export function composeContent(target: Target, before: Buffer = Buffer.alloc(0), log?: MergeLog): Buffer {
  return target.edits.reduce((bytes: Buffer, edit) => {
    if (edit.kind === 'replace') return edit.bytes;
    return edit.kind === 'json-upsert'
      ? upsertJson(target, bytes, edit, log)
      : ensureLine(target.path, bytes, edit.line);
  }, before);
}

/** A new file is private. One that exists keeps its mode, but a copy is never more open than its source. */
export function composeMode(edits: Edit[], before: FileState | undefined): number {
  const sourceMode = edits.findLast((edit) => edit.kind === 'replace')?.sourceMode;
  if (sourceMode === undefined) return before?.mode ?? PRIVATE_FILE;
  if (!before) return PRIVATE_FILE | (sourceMode & 0o100);
  // It stays writable even if its source lies in a read-only store.
  const mode = before.mode & (sourceMode | 0o7700);
  if ((sourceMode & 0o100) === (mode & 0o100)) return mode;
  return sourceMode & 0o100 ? mode | (((mode & 0o444) >> 2) & sourceMode) : mode & ~0o111;
}

export function hasLine(bytes: Buffer, line: string): boolean {
  const text = bytes.toString('utf8').replace(/^\ufeff/, '');
  const lines = `\n${text}${text === '' || text.endsWith('\n') ? '' : '\n'}`;
  return lines.includes(`\n${line}\n`) || lines.includes(`\n${line}\r\n`);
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

function upsertJson(target: Target, bytes: Buffer, upsert: Upsert, log?: MergeLog): Buffer {
  const { path } = target;
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Refusal(`${path} is not UTF-8; save it as UTF-8.`);
  const whole = bytes.toString('utf8');
  const bom = whole.startsWith(BOM) ? BOM : '';
  const text = whole.trim() === '' ? '' : whole.slice(bom.length);
  const { value, holdsMore } = readObject(path, text);
  const merged = mergeJson(value, upsert, target, log);
  // A file that already says all this is left as its owner laid it out.
  if (merged === value) return bytes;
  const ending = lineEnding(bytes);
  if (holdsMore) return Buffer.from(bom + spliceJson(text, value, merged, ending));
  const formatted = `${formatJson(merged)}\n`.replaceAll('\n', ending);
  lastRead = { text: formatted, document: { value: merged, holdsMore } };
  return Buffer.from(bom + formatted);
}

/** Agents that share a file each read what the one before wrote. */
let lastRead: { text: string; document: JsonDocument } | undefined;

function readObject(path: string, text: string): JsonDocument {
  try {
    if (lastRead?.text !== text) lastRead = { text, document: readJson(text) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Refusal(`${path} is not valid JSON (${error.message}); fix or remove it.`);
  }
  const { document } = lastRead;
  if (document.value === undefined || document.value instanceof Map) return document;
  throw new Refusal(`${path} holds no JSON object to merge into; fix or remove it.`);
}
