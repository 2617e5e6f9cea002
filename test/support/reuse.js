// Nine tenths of a short command's time go into starting Node and loading the program.
// A test that wants only the answer gets it from a process that has done both already.
import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

const REUSED = fileURLToPath(new URL('reused-process.cjs', import.meta.url));

/** There the process is part of what is tested. */
const OWN_PROCESS_FOLDER = /\/test\/(frontends\/cli|package)\//;
/** These hand their own streams on, or load a bundle that keeps state. */
const OWN_PROCESS_WORD = /^(attach|detach|mcp|top|--cluster)$/;
/** Node reads its variables only as it starts. */
const OWN_PROCESS_VARIABLE = /^(NODE_|LD_|TENURE_CLUSTER$)/;

/** They end when this process does. A busy one works in its sandbox, and so ends with that. */
const idle = [];
let arriving;

export async function mayReuseProcess({ words, env, trap, cli }) {
  const needsOwn =
    OWN_PROCESS_FOLDER.test(expect.getState().testPath) ||
    words.some((word) => OWN_PROCESS_WORD.test(word)) ||
    Object.keys(env).some((name) => OWN_PROCESS_VARIABLE.test(name));
  return (await isAlone()) && process.env.REUSE === 'on' && !trap && !cli && !needsOwn;
}

/** Commands that are started together are meant to race, so none of them may have a head start. */
async function isAlone() {
  const together = (arriving ??= { count: 0 });
  together.count += 1;
  await Promise.resolve();
  arriving = undefined;
  return together.count === 1;
}

function startProcess() {
  const child = fork(REUSED, {
    cwd: '/',
    env: {},
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
    detached: true,
  });
  return child.on('exit', () => idle.includes(child) && idle.splice(idle.indexOf(child), 1));
}

/** Gives the exit code or signal, and the output. */
export function runReused({ words, env, cwd, input }) {
  const child = idle.pop() ?? startProcess();
  return new Promise((resolve) => {
    let crash = '';
    let answer;
    const hear = (text) => (crash += text);
    const end = (code, signal) => resolve(answer ?? { code, signal, stdout: '', stderr: crash });
    child.stderr.on('data', hear);
    child.once('close', end).once('message', ({ isSpent, ...result }) => {
      answer = { ...result, signal: null };
      if (isSpent) return;
      child.stderr.off('data', hear);
      idle.push(child.off('close', end));
      resolve(answer);
    });
    child.send({ words, env, cwd, input, umask: process.umask() });
  });
}
