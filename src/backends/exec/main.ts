import { serveAsKeeper } from '../keeper/serve.js';
import { execBackend } from './backend.js';
import { spawnExecTask } from './spawn.js';

serveAsKeeper(execBackend, { spawn: spawnExecTask });
