import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';

export const ARGUMENTS = new ArgumentRules(SHIPPED_PROFILES.copilot.arguments);
