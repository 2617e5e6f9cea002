import type { Position } from '../types.js';

export interface KdlValue {
  value: string | number | boolean | null;
  /** The source text of anything but a quoted string: `0x1F`, `#true`, a bare word. */
  written?: string;
  at: Position;
}

export interface KdlProperty extends KdlValue {
  name: string;
}

/** A node that is not commented out. Offsets index the decoded text. */
export interface KdlNode {
  name: string;
  values: KdlValue[];
  /** In file order, repeats included. */
  properties: KdlProperty[];
  children: KdlNode[];
  at: Position;
  start: number;
  /** Just past its last entry or block; trailing space and comments are not the node's. */
  end: number;
  /** Just past the `{` of its children. */
  blockStart?: number;
  /** The `;` that ends it. */
  semicolon?: number;
}

/** The text is not KDL, or is past a limit. */
export class KdlError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}
