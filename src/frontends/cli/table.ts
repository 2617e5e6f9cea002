import '../table.js';
import { entry, heading } from '../../operations/table/entry.js';

/* The table ends here, with what needs all of the command line and so is no part of the library. */

heading('Your shell');
entry('completions', () => import('./completions.js'));
