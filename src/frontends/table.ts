import '../operations/table.js';
import { entry } from '../operations/table/entry.js';

/* The table goes on here, for what is itself a front end. */

export const top = entry('top', () => import('./top/operation.js'), { after: 'ls' });
entry('mcp', () => import('./mcp/operation.js'), { after: 'status' });
entry('serve', () => import('./web/operation.js'), { after: 'service print' });
entry('serve link', () => import('./web/access/link.js'), { after: 'serve' });
entry('serve token add', () => import('./web/access/token-add.js'), { after: 'serve link' });
entry('serve token ls', () => import('./web/access/token-ls.js'), { after: 'serve token add' });
entry('serve token rm', () => import('./web/access/token-rm.js'), { after: 'serve token ls' });
