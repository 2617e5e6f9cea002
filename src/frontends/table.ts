import '../operations/table.js';
import { entry, heading } from '../operations/table/entry.js';

/* The table goes on here, for what is itself a front end. */

export const top = entry('top', () => import('./top/operation.js'), { after: 'ls' });
entry('mcp', () => import('./mcp/operation.js'), { after: 'status' });

heading('Use a browser, a phone or HTTP');
entry('serve', () => import('./web/operation.js'));
entry('serve link', () => import('./web/access/link.js'));
entry('serve token add', () => import('./web/access/token-add.js'));
entry('serve token ls', () => import('./web/access/token-ls.js'));
entry('serve token rm', () => import('./web/access/token-rm.js'));
