import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';

export const CLAUDE_ARGUMENTS = new ArgumentRules(SHIPPED_PROFILES.claude.arguments);
export const CLOUD_OPTIONS = ['--cloud', '--environment'];
