// Runs one command line of the built program for each message, with that message's variables, folder and input.
// It exits after a command that has left something behind which only an exit would end.
const fs = require('node:fs');
const { join } = require('node:path');
const { Readable, Writable } = require('node:stream');
const { setImmediate: nextTurn } = require('node:timers/promises');

const DIST = join(__dirname, '../../dist');
const { dispatch } = require(join(DIST, 'dispatch.cjs'));

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const TURNS_TO_CLOSE = 3;
/** Each child that it starts costs time in proportion to this. */
const MOST_BYTES = 160 * 1024 * 1024;

function replace(name, value) {
  Object.defineProperty(process, name, { value, configurable: true });
}

/** Gives the function that tells what has been written. */
function capture(name) {
  const chunks = [];
  replace(name, new Writable({ write: (chunk, _, done) => (chunks.push(chunk), done()) }));
  return () => Buffer.concat(chunks).toString();
}

async function run({ words, env, cwd, input, umask }) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  process.chdir(cwd);
  process.umask(umask);
  replace('argv', [process.execPath, join(DIST, 'tenure.cjs'), ...words]);
  replace('stdin', Readable.from(input ? [Buffer.from(input)] : [], { objectMode: false }));
  const [stdout, stderr] = ['stdout', 'stderr'].map(capture);
  const code = await dispatch(words);
  for (const signal of SIGNALS) process.removeAllListeners(signal);
  for (let turn = 0; turn < TURNS_TO_CLOSE; turn += 1) await nextTurn();
  process.chdir('/');
  return { code, stdout: stdout(), stderr: stderr() };
}

/** Timers, children, sockets and open files. */
function holdings() {
  const isFileOrSocket = (fd) => {
    const stat = fs.statSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false });
    // Node keeps its one inotify descriptor for good.
    const isNodes = () => fs.readlinkSync(`/proc/self/fd/${fd}`).startsWith('anon_inode:');
    return stat && (stat.isFile() || stat.isDirectory() || stat.isSocket()) && !isNodes();
  };
  const descriptors = fs.readdirSync('/proc/self/fd').filter(isFileOrSocket);
  return [...process.getActiveResourcesInfo(), ...descriptors].join();
}

process.on('message', async (order) => {
  // A command whose event loop runs dry must end this process, as it would its own.
  process.channel.unref();
  const before = holdings();
  const result = await run(order);
  const isSpent = holdings() !== before || process.memoryUsage.rss() > MOST_BYTES;
  process.channel.ref();
  process.send({ ...result, isSpent }, () => isSpent && process.exit());
});
