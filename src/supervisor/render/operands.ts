import { tolerate } from '../../base/errors.js';
import { expand, expandPath, unsetRequired } from '../../spec/expand.js';
import { lineProblem } from '../../spec/render-operands.js';
import type { RenderDirective } from '../../spec/types.js';
import { readJson } from './json.js';
import { type FileState, readRegularFile } from './paths.js';
import { Refusal } from './refusal.js';
import type { Edit, JsonObject, RenderSubject } from './types.js';

export type FileDirective = Exclude<RenderDirective, { kind: 'git-exclude' }>;

/** The sources that one plan has read, since many agents may copy the same file. */
export type Sources = Map<string, FileState | undefined>;

export function fileDirectives({ agent }: RenderSubject): FileDirective[] {
  return agent.render.filter((directive) => directive.kind !== 'git-exclude');
}

export function expandOperand(text: string, { environment }: RenderSubject): string {
  const [unset] = unsetRequired(text, environment);
  if (unset === undefined) return expand(text, environment);
  const fix =
    unset === 'ST_HOOKS' ? "set it in env, or in the supervisor's environment" : 'declare that plugin';
  throw new Refusal(`$${unset} is not set; ${fix}.`, 'unset-variable');
}

export function expandLine(text: string, subject: RenderSubject): string {
  const line = expandOperand(text, subject);
  const problem = lineProblem(line);
  if (problem) throw new Refusal(`Once expanded, ${JSON.stringify(text)} ${problem}.`);
  return line;
}

export function toEdit(directive: FileDirective, subject: RenderSubject, sources: Sources): Edit {
  switch (directive.kind) {
    case 'copy': {
      const { bytes, mode } = readSource(directive.source, subject, sources);
      return { kind: 'replace', bytes, sourceMode: mode };
    }
    case 'file':
      return { kind: 'replace', bytes: Buffer.from(expandOperand(directive.text, subject)) };
    case 'ensure-line':
      return { kind: 'ensure-line', line: expandLine(directive.line, subject) };
    case 'json-upsert': {
      // Expanded after parsing, so that a value with quotes in it cannot break out of its string.
      const { value } = readJson(directive.json, (text) => expandOperand(text, subject));
      return { kind: 'json-upsert', patch: value as JsonObject, arrays: directive.arrays ?? 'merge' };
    }
  }
}

export function readSource(source: string, subject: RenderSubject, sources: Sources): FileState {
  expandOperand(source, subject);
  const folders = [subject.catalogRoot, subject.specFolder];
  const candidates = new Set(folders.map((folder) => expandPath(source, subject.environment, folder)));
  for (const path of candidates) {
    if (!sources.has(path))
      sources.set(
        path,
        tolerate(['ENOTDIR'], () => readRegularFile(path)),
      );
    const file = sources.get(path);
    if (file) return file;
  }
  throw new Refusal(
    `There is nothing to copy at ${[...candidates].join(' or ')}; create it, or fix the path.`,
  );
}
