import { MAX_NAME_BYTES } from './limits.js';

/** Why `name` is not a safe path component, worded to follow the name: `"a/b" may not contain "/"`. */
export function nameProblem(name: string): string | undefined {
  if (name === '') return 'may not be empty';
  if (name.includes('/')) return 'may not contain "/"';
  if (/\p{Cc}/u.test(name)) return 'may not contain a control character';
  if (/\p{Cs}/u.test(name)) return 'is not valid Unicode';
  if (/^[.-]/.test(name)) return `may not start with "${name[0]}"`;
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `may not be longer than ${MAX_NAME_BYTES} bytes`;
  return undefined;
}

export const PLUGIN_VARIABLE_PREFIX = 'TENURE_PLUGIN_';

/** The environment variable that holds a plugin's folder. */
export function pluginVariable(name: string): string {
  return PLUGIN_VARIABLE_PREFIX + name.replace(/[^A-Za-z0-9]/gu, '_').toUpperCase();
}
