import '../table.js';
import { entry } from '../../operations/table/entry.js';

/* The table ends here, with what needs all of the command line and so is no part of the library. */

entry('completions', () => import('./completions.js'));
