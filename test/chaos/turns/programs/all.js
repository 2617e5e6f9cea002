// What the walk must know of each program's ways. A file here exports:
//   boxOf(lines)   the screen from the text of the input box on, or undefined if no box shows
//   commands       some of its slash commands
//   tooMany        an error that passes, and at which it soon gives the turn up
//   modeKeys       what a person presses to change its mode
//   plans          those beyond the common ones of plans.js; one with the weight 0 takes a common one away
// It may also export:
//   hint           what its empty box shows
//   job(command)   the step that leaves a command running in the background
//   usageLimit(resetsAt)  the error of a limit that says when it ends
//   stopKeys       what a person presses to stop a turn, if not Escape
//   mode, unsafeMode  how it shows its mode, and the one in which a tool needs no permit
//   opensField     the label of an option that is no answer, and only leads to a dialog for words
//   staysAwake     { after(entry), reason }, if what such an entry of the journal began lives on in its memory only
//   nodes(index)   more of the spec
import * as claude from './claude.js';
import * as codex from './codex.js';
import * as copilot from './copilot.js';
import * as gemini from './gemini.js';
import * as opencode from './opencode.js';
import * as pi from './pi.js';

export const WAYS = { claude, codex, pi, opencode, copilot, gemini };
