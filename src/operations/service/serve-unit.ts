import { TenureError } from '../../base/errors.js';
import { stateHome } from '../../catalog/site.js';
import { unitPath } from '../../platform/user-units.js';
import { findSource } from '../../supervisor/worktree/repository.js';
import { toggle, type Values } from '../table/fields.js';
import type { Context } from '../table/operation.js';
import { SERVE_FIELDS } from './serve-fields.js';
import { settingsFor, type Unit } from './service.js';
import { serveUnitText } from './unit-file.js';

export const SERVE_UNIT_FIELDS = { serve: toggle('Also keep tenure serve running'), ...SERVE_FIELDS };

/** With a dot, so that no `--name` can give a supervisor's unit the same name. */
export function locateServeUnit(supervisorUnit: string): Omit<Unit, 'text'> {
  const unit = supervisorUnit.replace(/^tenure/, 'tenure.serve');
  return { unit, path: unitPath(unit) };
}

/** Undefined without `serve`. */
export function serveUnitFor(
  supervisorUnit: string,
  { serve, port, readOnly, publicUrl }: Values<typeof SERVE_UNIT_FIELDS>,
  context: Context,
): Unit | undefined {
  const flags = [
    ...(port === undefined ? [] : [`--port=${port}`]),
    ...(readOnly ? ['--read-only'] : []),
    ...(publicUrl === undefined ? [] : [`--public-url=${publicUrl}`]),
  ];
  if (!serve && flags.length > 0)
    throw new TenureError('usage', '--port, --read-only and --public-url go only with --serve.');
  if (!serve) return undefined;
  const own = { flags, stateHome: stateHome(context.environment), checkout: findSource(process.cwd()) };
  return { ...locateServeUnit(supervisorUnit), text: serveUnitText(settingsFor(context), own) };
}
