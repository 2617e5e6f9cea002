import { basename } from 'node:path';
import type { Agent } from '../../spec/types.js';

/** Whether an asset is an env file, or one that its owner keeps from others. */
export function isSecret(agent: Agent, path: string, mode: number): boolean {
  const name = basename(path);
  const declared = [agent, ...agent.tasks].flatMap(({ envFiles }) => envFiles);
  return (
    (mode & 0o044) === 0 ||
    /(^|\.)env(rc)?(\.|$)/.test(name) ||
    declared.some(({ text }) => basename(text) === name)
  );
}
