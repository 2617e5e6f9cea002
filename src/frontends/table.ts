import '../operations/table.js';
import { entry } from '../operations/table/entry.js';

/* The table goes on here, for what is itself a front end. */

export const top = entry('top', () => import('./top/operation.js'), { after: 'ls' });
entry('mcp', () => import('./mcp/operation.js'), { after: 'status' });
