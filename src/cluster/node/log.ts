import { escapeControls } from '../../base/text.js';

/** Into the allocation's log. */
export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${escapeControls(message)}\n`);
}
