import { join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { sha256 } from '../../../base/hash.js';
import { toSpecIssue } from '../../../catalog/issue.js';
import { errorAt } from '../../../spec/diagnostics.js';
import { readKdl } from '../../../spec/kdl/read.js';
import type { KdlNode } from '../../../spec/kdl/tree.js';
import { collect } from '../../../spec/nodes/block.js';
import { asFilledText, checkShape, FieldError } from '../../../spec/nodes/fields.js';
import { findIntended } from '../../../spec/nodes/typos.js';
import { findWrongQuotes } from '../../../spec/parse.js';
import { excerpt } from '../../../spec/quote.js';
import type { Diagnostic } from '../../../spec/types.js';
import { readRegularFile } from '../../../supervisor/render/paths.js';
import { Refusal } from '../../../supervisor/render/refusal.js';
import { invalidSpec, refuseErrors } from '../../lifecycle/admission.js';

export const PROJECT_FILE_NAME = '.tenure.kdl';

/** A repository's defaults for `new`, read once, so that what is approved is what is used. */
export interface ProjectFile {
  path: string;
  text: string;
  sha256: string;
  defaults: KdlNode[];
  templates: Map<string, KdlNode[]>;
}

const SET_BY_NEW = ['identity', 'host', 'owner', 'workspace', 'retired', 'desired-state'];

export function readProjectFile(checkout: string): ProjectFile | undefined {
  const path = join(checkout, PROJECT_FILE_NAME);
  const bytes = readBytes(path);
  return bytes && parseProjectFile(path, bytes);
}

export function parseProjectFile(path: string, bytes: Buffer): ProjectFile {
  const document = readKdl(bytes);
  if ('problem' in document) throw invalidSpec([toSpecIssue(path, null, document.problem)]);

  const issues = document.nodes.flatMap(findWrongQuotes);
  const defaults = document.nodes.filter(({ name }) => name !== 'template');
  const templates = new Map<string, KdlNode[]>();
  for (const node of document.nodes)
    if (node.name === 'template') collect(issues, () => addTemplate(node, templates));
  issues.push(...[defaults, ...templates.values()].flat().flatMap(whyNotAllowed));
  refuseErrors(issues.map((issue) => toSpecIssue(path, null, issue)));
  return { path, text: document.text, sha256: sha256(bytes), defaults, templates };
}

function readBytes(path: string): Buffer | undefined {
  try {
    return readRegularFile(path)?.bytes;
  } catch (error) {
    throw error instanceof Refusal ? new TenureError('io', `${path} is not a regular file.`) : error;
  }
}

function addTemplate(node: KdlNode, templates: Map<string, KdlNode[]>): void {
  checkShape(node, { example: 'template "name" { ... }', values: [1, 1], block: true });
  for (const entry of node.values) {
    const name = asFilledText(entry, "The template's name");
    if (templates.has(name))
      throw new FieldError(node.at, `The template ${excerpt(name)} is given twice; rename one.`);
    templates.set(name, node.children);
  }
}

function whyNotAllowed({ name, at, children }: KdlNode): Diagnostic[] {
  if (SET_BY_NEW.includes(name))
    return [errorAt(at, `tenure new decides ${name} for each agent; remove it.`)];
  if (name === 'agent')
    return [errorAt(at, 'This file holds the nodes of a spec with no agent round them; unwrap them.')];
  if (name === 'template') return [errorAt(at, 'A template cannot hold another; move it to the top.')];
  if (findIntended(name, ['template']))
    return [errorAt(at, `Unknown node ${excerpt(name)}; write template.`)];
  const id = (name === 'pty' || name === 'exec') && children.find((child) => child.name === 'id');
  return id ? [errorAt(id.at, 'No two agents can have a task of the same id; remove it.')] : [];
}

export function templateIn(file: ProjectFile | undefined, name: string, checkout: string): KdlNode[] {
  const template = file?.templates.get(name);
  if (template) return template;
  const names = [...(file?.templates.keys() ?? [])].map(excerpt).join(', ');
  const cause = file
    ? `${file.path} has ${names ? `only ${names}` : 'none'}`
    : `${checkout} has no ${PROJECT_FILE_NAME}`;
  throw new TenureError('not-found', `There is no template ${excerpt(name)}: ${cause}.`);
}
