import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';

export const CODEX_ARGUMENTS = new ArgumentRules(SHIPPED_PROFILES.codex.arguments);
export const REMOTE_OPTIONS = ['--remote', '--cloud'];
export const IMAGE_OPTIONS = ['-i', '--image'];
