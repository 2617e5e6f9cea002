// Preloaded into the built program to stop, kill or fail it right before one of its system calls, or a request to Nomad.
// TRAP is JSON: {root, at, nth, action, mark, inKeeper, always}. `at` is matched against "<call> <paths>".
// A pattern with `^spawn` in it also sees each program that is started.
// The action `note` only adds each match to the file <mark>.steps.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const trap = JSON.parse(process.env.TRAP);
const isKeeper = process.argv[1].endsWith('-keeper.cjs');
const { appendFileSync, writeFileSync, renameSync, existsSync, readlinkSync } = fs;
const kill = process.kill.bind(process);
const pattern = new RegExp(trap.at);
let count = 0;
let depth = 0;

function step(label) {
  if (isKeeper !== Boolean(trap.inKeeper) || !pattern.test(label)) return;
  if (trap.action === 'note') return appendFileSync(`${trap.mark}.steps`, `${label}\n`);
  count += 1;
  if (trap.always ? count < trap.nth : count !== trap.nth || existsSync(trap.mark)) return;
  writeFileSync(`${trap.mark}.${process.pid}`, JSON.stringify({ pid: process.pid, label }));
  renameSync(`${trap.mark}.${process.pid}`, trap.mark);
  if (trap.action.startsWith('SIG')) kill(process.pid, trap.action);
  else throw Object.assign(new Error(`${trap.action}: injected, ${label}`), { code: trap.action });
}

function intercept(owner, name, describe) {
  const original = owner[name];
  owner[name] = function (...args) {
    depth += 1;
    try {
      const label = depth === 1 && describe(args);
      if (label) step(label);
      return original.apply(this, args);
    } finally {
      depth -= 1;
    }
  };
}

const isOurs = (path) => typeof path === 'string' && (path.startsWith(trap.root) || path.startsWith('/proc'));
for (const call of 'mkdir rename unlink rmdir rm link symlink writeFile fsync open readFile readdir'.split(
  ' ',
))
  intercept(fs, `${call}Sync`, ([first, second]) => {
    const path = typeof first === 'number' ? readlinkSync(`/proc/self/fd/${first}`) : first;
    return isOurs(path) && [call, path, ...(isOurs(second) ? [second] : [])].join(' ');
  });
intercept(process, 'kill', ([pid, name]) => `kill ${pid} ${name}`);
// Loading it takes a tenth of a command's time.
if (process.env.NOMAD_ADDR)
  intercept(require('node:https'), 'request', ([{ method = 'GET', path }]) => `${method} ${path}`);

const { spawn } = childProcess;
childProcess.spawn = (file, args, options) => {
  if (trap.at.includes('^spawn')) step(`spawn ${file} ${args.join(' ')}`);
  const at = args.findIndex((word) => word.endsWith('-keeper.cjs'));
  if (at < 0 || !trap.inKeeper) return spawn(file, args, options);
  const env = { ...options.env, TRAP: process.env.TRAP };
  return spawn(file, args.toSpliced(at, 0, '--require', __filename), { ...options, env });
};
