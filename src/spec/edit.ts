import { TenureError } from '../base/errors.js';
import { type KdlDocument, readKdl } from './kdl/read.js';
import type { KdlNode } from './kdl/tree.js';
import { MAX_SPEC_BYTES } from './limits.js';
import { kdlString } from './quote.js';
import { reasonProblem } from './reason.js';
import { applySplices, insertFirstChild, removeNode } from './splice.js';
import type { DesiredState } from './types.js';

/**
 * Declares a state for the `nodeIndex`-th agent of a file, in place of any that it declared before.
 * Every other byte stays. Running is the default, so it is declared by removing the state node.
 */
export function setDesiredState(
  bytes: Uint8Array,
  nodeIndex: number,
  state: DesiredState,
  reason: string | null,
): Uint8Array {
  const stateText = stateNodeText(state, reason);
  const before = readOrThrow(bytes);
  const agent = before.nodes.filter((node) => node.name === 'agent')[nodeIndex];
  if (!agent) throw new TenureError('invalid-spec', `The spec has no agent number ${nodeIndex + 1}.`);

  const { bom, text } = before;
  const earlier = agent.children.filter(isStateNode);
  const replaced = stateText === '' ? undefined : earlier.shift();
  const splices = earlier.flatMap((node) => removeNode(text, node));
  if (replaced) splices.unshift({ start: replaced.start, end: replaced.end, text: stateText });
  else if (stateText !== '') splices.push(insertFirstChild(text, agent, stateText));

  const edited = Buffer.from(bom + applySplices(text, splices));
  if (edited.length > MAX_SPEC_BYTES) {
    const excess = edited.length - MAX_SPEC_BYTES;
    const cause = `The edit would take the spec past ${MAX_SPEC_BYTES / 1024} KiB`;
    throw new TenureError('invalid-spec', `${cause}; shorten it by ${excess} bytes first.`);
  }
  verify(before, edited, before.nodes.indexOf(agent), stateText);
  return edited;
}

/** Takes the owner out of a file that declares one agent. Every other byte stays. */
export function withoutOwner(bytes: Uint8Array): Uint8Array {
  const { bom, text, nodes } = readOrThrow(bytes);
  const owners = nodes
    .flatMap(({ name, children }) => (name === 'agent' ? children : []))
    .filter(({ name }) => name === 'owner');
  return Buffer.from(
    bom +
      applySplices(
        text,
        owners.flatMap((node) => removeNode(text, node)),
      ),
  );
}

function stateNodeText(state: DesiredState, reason: string | null): string {
  if (reason === null)
    return { running: '', retired: 'retired #true', suspended: 'desired-state "suspended"' }[state];
  const problem = state === 'running' ? 'is for a suspended or retired agent only' : reasonProblem(reason);
  if (problem) throw new TenureError('usage', `The reason ${problem}.`);
  return `desired-state "${state}" reason=${kdlString(reason)}`;
}

function isStateNode({ name }: KdlNode): boolean {
  return name === 'retired' || name === 'desired-state';
}

function readOrThrow(bytes: Uint8Array): KdlDocument {
  const document = readKdl(bytes);
  if (!('problem' in document)) return document;
  const { line, column, message } = document.problem;
  throw new TenureError(
    'invalid-spec',
    `The spec does not parse at line ${line}, column ${column}: ${message}`,
  );
}

/** The edited file must mean what the old one did, but for the agent's state. */
function verify(before: KdlDocument, edited: Uint8Array, position: number, stateText: string): void {
  const meaningBesideState = ({ nodes }: KdlDocument): string =>
    meaning(
      nodes.map((node, index) =>
        index === position
          ? { ...node, children: node.children.filter((child) => !isStateNode(child)) }
          : node,
      ),
    );
  const after = readKdl(edited);
  const wanted = readOrThrow(Buffer.from(stateText)).nodes;
  const sound =
    !('problem' in after) &&
    meaningBesideState(after) === meaningBesideState(before) &&
    meaning(after.nodes[position]?.children.filter(isStateNode) ?? []) === meaning(wanted);
  if (sound) return;
  const byHand = stateText === '' ? 'remove its state node' : `write ${stateText} in it`;
  throw new TenureError(
    'internal',
    `The spec cannot be edited without changing its meaning; ${byHand} by hand.`,
  );
}

function meaning(nodes: KdlNode[]): string {
  return JSON.stringify(nodes, ['name', 'values', 'properties', 'children', 'value', 'written']);
}
