import { createRequire } from 'node:module';
import { builtFile } from '../../base/build-info.js';
import type * as Dashboard from './top.js';

/** A bundle of its own, so that no other command even parses the terminal library. */
export function loadDashboard(): typeof Dashboard {
  return createRequire(import.meta.url)(builtFile('dashboard.cjs')) as typeof Dashboard;
}
