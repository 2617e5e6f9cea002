import { type Argument, type Arity, firstWord, hasOption, parseArguments } from '../options.js';

const TAKES_VALUE =
  /^(-[cmpsCa]|--(config|enable|disable|remote|remote-auth-token-env|env|model|local-provider|profile|sandbox|cd|add-dir|ask-for-approval))$/;
const SCREENS = /^(resume|fork|agents)$/;
const SERVERS = /^(mcp-server|app-server|remote-control|exec-server|sandbox)$/;
const JOBS =
  /^(e|exec|review|login|logout|mcp|plugin|completion|update|doctor|debug|a|apply|queue|archive|delete|migrate-[\w-]+|unarchive|features|cloud|help)$/;

export const REMOTE_OPTIONS = ['--remote', '--cloud'];
export const IMAGE_OPTIONS = ['-i', '--image'];

function arityOf(option: string): Arity {
  if (IMAGE_OPTIONS.includes(option)) return 'many';
  return TAKES_VALUE.test(option) ? 'one' : 'none';
}

export function parseCodex(args: readonly string[]): Argument[] {
  return parseArguments(args, arityOf);
}

export function commandOf(args: readonly string[]): string | undefined {
  const word = firstWord(parseCodex(args)) ?? '';
  return [SCREENS, SERVERS, JOBS].some((names) => names.test(word)) ? word : undefined;
}

export function hasScreen(args: readonly string[]): boolean {
  const command = commandOf(args);
  return command === undefined || SCREENS.test(command);
}

export function isOneShot(args: readonly string[]): boolean {
  return JOBS.test(commandOf(args) ?? '') || hasOption(args, '-h', '--help', '-V', '--version');
}
