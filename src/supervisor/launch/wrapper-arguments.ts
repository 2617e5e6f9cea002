import fs from 'node:fs';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { findProgram } from '../../platform/programs.js';
import type { Environment } from '../../spec/expand.js';

const LARGEST_SCRIPT_BYTES = 64 * 1024;

/** The arguments that a wrapper adds, as far as it is a shell script that spells them out. */
export function wrapperArguments(
  { wrapper, adapter }: AgentCall,
  environment: Environment,
  cwd: string,
): { args: string[]; isKnown: boolean } {
  if (wrapper === undefined) return { args: [], isKnown: true };
  const path = findProgram(wrapper, environment.get('PATH'), cwd);
  const text = path && fs.statSync(path).size <= LARGEST_SCRIPT_BYTES ? fs.readFileSync(path, 'utf8') : '';
  const command = /^#!.*sh\b/.test(text) ? text.replaceAll(/"\$(@|\{@\})"/g, '') : '';
  const inner = recognise({ command }, null, environment);
  if (inner?.adapter !== adapter) return { args: [], isKnown: false };
  return { args: inner.args, isKnown: inner.unknownAt.length === 0 };
}
