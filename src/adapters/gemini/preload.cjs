// Node loads this into Gemini CLI, which takes no hook, extension or MCP server for one launch.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { dirname, relative } = require('node:path');

const TRANSCRIPT = /\/chats\/session-[^/]*\.jsonl$/;
/** It writes one of these whenever it begins or resumes a conversation. */
const OPENING = /^\{("\$set":\{)?"sessionId":/;

const showProgress = (state) => fs.writeSync(1, `\x1b]9;4;${state}\x07`);

/** It shows its input box before it has loaded its conversation. Gives the function to call once it has. */
function showLoading() {
  const { prototype } = require('node:tty').ReadStream;
  const { setRawMode } = prototype;
  let isShown = false;
  prototype.setRawMode = function (isRaw) {
    if (isRaw && process.stdout.isTTY) isShown = showProgress('3;0') > 0;
    return setRawMode.call(this, isRaw);
  };
  return () => {
    prototype.setRawMode = setRawMode;
    if (isShown) showProgress('0;0');
    isShown = false;
  };
}

/** Before it resumes a conversation, it begins an empty one with the same id. */
function isBeforeResume(path, line) {
  const ending = path.slice(path.lastIndexOf('-'));
  return (
    !line.startsWith('{"$set"') &&
    fs.readdirSync(dirname(path)).filter((name) => name.endsWith(ending)).length > 1
  );
}

/** Holds the conversation's transcript open for reading and writing, which shows that this process has it. */
function holdTranscript(onOpen) {
  const { appendFileSync } = fs;
  let held;

  function hold(path) {
    const earlier = held;
    held = { path, fd: fs.openSync(path, 'a+') };
    if (earlier) fs.closeSync(earlier.fd);
  }

  // Each Gemini CLI that starts in a folder deletes the transcripts that have no prompt yet, even another's.
  // Begun again without its heading, one could never be resumed.
  function restore({ path, fd }) {
    const now = fs.statSync(path, { throwIfNoEntry: false });
    if (now?.ino === fs.fstatSync(fd).ino) return;
    if (!now) {
      fs.mkdirSync(dirname(path), { recursive: true });
      appendFileSync(path, fs.readFileSync(fd));
    }
    hold(path);
  }

  fs.appendFileSync = (path, line, ...options) => {
    if (path === held?.path) restore(held);
    appendFileSync(path, line, ...options);
    if (!TRANSCRIPT.test(path) || !OPENING.test(line) || isBeforeResume(path, line)) return;
    hold(path);
    onOpen();
  };
}

/** Has one of the user's folders, which need not exist, seem to hold `entry` too. It is loaded by the usual rules. */
function listAlso({ folder, entry }) {
  const { existsSync, statSync, promises } = fs;
  const { readdir, stat } = promises;
  const name = relative(folder, entry);
  const isMissing = (path) => path === folder && !statSync(path, { throwIfNoEntry: false });
  fs.existsSync = (path) => path === folder || existsSync(path);
  promises.stat = async (path, options) => stat(isMissing(path) ? dirname(entry) : path, options);
  promises.readdir = async (path, options) => {
    if (path !== folder) return readdir(path, options);
    const own = isMissing(path) ? [] : await readdir(path, options);
    return [...own, options?.withFileTypes ? Object.assign(await stat(entry), { name }) : name];
  };
}

// The launcher and any wrapper load this too, and only pass it on.
const { GEMINI_CLI_NO_RELAUNCH: isWorker, TENURE_GEMINI: orders } = process.env;
if (isWorker && orders && /\/gemini[^/]*$|\/gemini-cli\//.test(process.argv[1])) {
  const { nodeOptions, additions } = JSON.parse(orders);
  // The commands that it runs get the task's own variables.
  delete process.env.TENURE_GEMINI;
  if (nodeOptions === undefined) delete process.env.NODE_OPTIONS;
  else process.env.NODE_OPTIONS = nodeOptions;
  holdTranscript(showLoading());
  additions.forEach(listAlso);
  syncBuiltinESMExports();
}
