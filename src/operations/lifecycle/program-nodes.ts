import { basename } from 'node:path';
import { recognise } from '../../adapters/recognise.js';
import { literal } from '../../spec/expand.js';
import type { KdlNode } from '../../spec/kdl/tree.js';
import { kdlNode } from '../../spec/kdl/write.js';

/** The `argv` node for a command line, and then the settings that suit its program. */
export function programNodes(argv: readonly string[]): KdlNode[] {
  const call = recognise({ argv: [...argv] }, null);
  // An interactive shell ignores SIGTERM, so every stop would wait out the whole grace.
  const isShell = argv.length === 1 && /^(ba|da|z|k|fi)?sh$/.test(basename(argv[0] ?? ''));
  return [
    // A dollar that the user's shell left alone is text, and must not be expanded at launch.
    kdlNode('argv', argv.map(literal)),
    ...(call && !call.isPlain ? [kdlNode('adapter', [call.adapter.name])] : []),
    ...(call?.adapter.arguments.canResume(call.args) ? [kdlNode('conversation', ['resume'])] : []),
    ...(isShell ? [kdlNode('stop-grace', ['1s'])] : []),
  ];
}
