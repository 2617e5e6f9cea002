// How tests run each real program. A file here exports:
//   flags            under which ASK needs approval, and `RUN sh …` does not
//   settings(url, scratchFolder)  the variables, and the files of a home, that log it in to the mock model
//   oneShot(prompt)  the arguments with which it does one job and ends
//   newConversation  what a person types to begin one
//   userSettings     the files and folders of the home that are the user's, and that tenure must leave alone
// It may also export:
//   suiteFlags       more flags, which only the suite gives it
//   projectFiles     what a checkout must hold for the program to ask whether to trust it
//   ownPorts         how many ports it listens on by itself, without tenure
//   optionForWords   the option of a question that opens a second dialog, for an answer in words
//   forgetsInterruptedCalls  true if it records no tokens for a response whose command is interrupted
//   asksTrust        false if it never asks that
import * as claude from './claude.js';
import * as codex from './codex.js';
import * as copilot from './copilot.js';
import * as gemini from './gemini.js';
import * as opencode from './opencode.js';
import * as pi from './pi.js';
import * as qwen from './qwen.js';

/** Those with a shipped profile. */
export const SHIPPED = ['claude', 'codex', 'pi', 'opencode', 'copilot', 'gemini'];

export const SET_UPS = { claude, codex, pi, opencode, copilot, gemini, qwen };
