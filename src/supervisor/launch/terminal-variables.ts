import { spawnSync } from 'node:child_process';
import { RecentAnswers } from '../../base/memory.js';
import type { Environment } from '../../spec/expand.js';

const NAMES = new Set(
  `TERM TERMCAP COLUMNS LINES COLORTERM COLORFGBG TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID TERM_FEATURES
  LC_TERMINAL LC_TERMINAL_VERSION WINDOWID TTY SSH_TTY GPG_TTY VTE_VERSION TERMINAL_EMULATOR MLTERM STY WINDOW ZELLIJ
  INSIDE_EMACS NVIM VIM_TERMINAL VSCODE_INJECTION VSCODE_NONCE VSCODE_SHELL_INTEGRATION WT_SESSION
  WT_PROFILE_ID`.split(/\s+/),
);
const PREFIXES =
  /^(?:KITTY|WEZTERM|ITERM2?|GHOSTTY|ALACRITTY|KONSOLE|GNOME_TERMINAL|XTERM|TERMINATOR|TILIX|PTYXIS|WARP_(?:IS|HONOR|USE|TERMINAL|SESSION)|ZELLIJ)_(?!CONFIG)/;

/** It describes the terminal that the supervisor runs in, which is no task's. */
export function describesTerminal(name: string, value: string): boolean {
  if (name === 'TERMINFO') return /kitty|ghostty|wezterm|iterm/i.test(value);
  return NAMES.has(name) || PREFIXES.test(name);
}

export const OWN_TERMINAL = {
  pty: [
    ['TERM', 'xterm-256color'],
    ['COLORTERM', 'truecolor'],
  ],
  exec: [['TERM', 'dumb']],
} as const;

/** From the one that wins to the one that loses. */
export const CHARACTER_SET_VARIABLES = ['LC_ALL', 'LC_CTYPE', 'LANG'];

const ALWAYS_THERE = 'C.UTF-8';
const UTF_8 = /\.utf-?8\b/i;

/** The variable to set for a UTF-8 locale, changing as little else as it can; undefined if there is one already. */
export function localeFix(environment: Environment): [string, string] | undefined {
  const deciding = CHARACTER_SET_VARIABLES.find((name) => environment.get(name)) ?? 'LANG';
  const value = environment.get(deciding) ?? '';
  const isBare = ['', 'C', 'POSIX'].includes(value);
  const name = deciding === 'LANG' && !isBare ? 'LC_CTYPE' : deciding;
  const fix: [string, string] | undefined = UTF_8.test(value) ? undefined : [name, ALWAYS_THERE];
  // ssh passes on locales that the machine may lack, and one missing locale turns all of them off.
  return areInstalled(new Map([...environment, ...(fix ? [fix] : [])])) ? fix : ['LC_ALL', ALWAYS_THERE];
}

/** By all that the answer depends on. Agents that start together share one, and a locale that is added later is seen. */
const recentAnswers = new RecentAnswers<boolean>(5000);

function areInstalled(environment: Environment): boolean {
  const locales = [...environment].filter(([name]) => name === 'LANG' || name.startsWith('LC_'));
  if (locales.every(([, value]) => /^(?:C\.utf-?8|C|POSIX|)$/i.test(value))) return true;
  const env = Object.fromEntries([
    ...locales,
    ...[...environment].filter(([name]) => ['PATH', 'LOCPATH', 'LOCALE_ARCHIVE'].includes(name)),
  ]);
  return recentAnswers.get(JSON.stringify(env), () => givesUtf8(env));
}

function givesUtf8(env: Record<string, string>): boolean {
  const { stdout, stderr, error } = spawnSync('locale', ['charmap'], {
    env,
    encoding: 'utf8',
    timeout: 5000,
  });
  // musl has no such program, and takes any name for UTF-8.
  return error !== undefined || (stdout.trim() === 'UTF-8' && stderr === '');
}
