import { join } from 'node:path';

/* Where the plugin writes and tenure reads. */

export const FOLDER_VARIABLE = 'TENURE_OPENCODE_FOLDER';
/** A first prompt for a resumed conversation, where OpenCode passes over its own --prompt. */
export const PROMPT_VARIABLE = 'TENURE_OPENCODE_PROMPT';
export const SESSION_ID = /^ses_\w+$/;

export function mirrorPath(folder: string, id: string): string {
  return join(folder, 'sessions', `${id}.jsonl`);
}

export function notesFolder(folder: string): string {
  return join(folder, 'live');
}

/** It says which conversation a process shows, and counts only while that process holds it open. */
export function noteName(pid: number): string {
  return `${pid}.opencode.json`;
}
