import { serveAsKeeper } from '../keeper/serve.js';
import { execBackend } from './backend.js';
import { lateGuards, spawnExecTask } from './spawn.js';

serveAsKeeper(execBackend, { spawn: spawnExecTask, finish: () => Promise.all(lateGuards) });
