import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findOnPath, Fleet } from './fleet.js';
import { installed } from './installed.js';

export class TenureFleet extends Fleet {
  constructor(size, kind = 'exec') {
    super(size);
    this.kind = kind;
    Object.assign(this.env, {
      CATALOG: join(this.folder, 'catalog'),
      TENURE_HOST: 'bench',
      TENURE_SCOPES: 'off',
    });
    for (const name of this.names) this.declare(name, this.taskNode());
    this.startCommand = this.tenure('up');
    this.listCommand = this.tenure('tasks', '--json');
  }

  tenure(...args) {
    return [process.execPath, installed.command, ...args];
  }

  taskNode(script = this.script, kind = this.kind) {
    return `${kind} "main" { command ${JSON.stringify(script)} }`;
  }

  spec(name, ...nodes) {
    return `agent "${name}" {\n  host "bench"\n  ${nodes.join('\n  ')}\n}\n`;
  }

  declare(name, ...nodes) {
    this.write(`catalog/agents/bench/${name}/agent.kdl`, this.spec(name, ...nodes));
  }

  removeCommand(name) {
    return this.tenure('agent', 'retire', `bench.${name}`, '--unpublish');
  }
}

export const FLOOR = fileURLToPath(new URL('floor.cjs', import.meta.url));

class FloorFleet extends Fleet {
  constructor(size, kind = 'exec') {
    super(size);
    this.kind = kind;
    for (const name of this.names) this.write(`specs/${name}/spec`, this.script);
    fs.mkdirSync(join(this.folder, 'records'));
    this.startCommand = [process.execPath, '--no-opt', FLOOR, 'supervise', kind];
    this.listCommand = [process.execPath, FLOOR, 'list'];
  }

  removeCommand(name) {
    return [process.execPath, FLOOR, 'remove', name];
  }
}

const pm2 = findOnPath('pm2');

class Pm2Fleet extends Fleet {
  constructor(size) {
    super(size);
    Object.assign(this.env, {
      PM2_HOME: join(this.folder, 'pm2'),
      PM2_DISCRETE_MODE: 'true',
      PM2_DISABLE_VERSION_CHECK: 'true',
      PM2_NO_INTERACTION: 'true',
    });
    const apps = this.names.map((name) => ({
      name,
      script: '/bin/sh',
      args: ['-c', this.script],
      interpreter: 'none',
    }));
    this.startCommand = [process.execPath, pm2, 'start', this.write('apps.json', JSON.stringify({ apps }))];
    this.listCommand = [process.execPath, pm2, 'jlist'];
  }

  removeCommand(name) {
    return [process.execPath, pm2, 'delete', name];
  }
}

const supervisord = findOnPath('supervisord');

class SupervisordFleet extends Fleet {
  constructor(size) {
    super(size);
    const sections = [
      `[supervisord]\nnodaemon=true\nlogfile=${this.folder}/log\npidfile=${this.folder}/pid\nchildlogdir=${this.folder}`,
      `[unix_http_server]\nfile=${this.folder}/socket`,
      `[supervisorctl]\nserverurl=unix://${this.folder}/socket`,
      '[rpcinterface:supervisor]\nsupervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface',
      // Its parser takes a semicolon after a space for a comment; this one follows none.
      ...this.names.map(
        (name) => `[program:${name}]\ncommand=/bin/sh -c '${this.script}'\nautorestart=true\nstartsecs=0`,
      ),
    ];
    const config = ['-c', this.write('supervisord.conf', `${sections.join('\n')}\n`)];
    this.control = [findOnPath('supervisorctl'), ...config];
    this.startCommand = [supervisord, ...config];
    this.listCommand = [...this.control, 'status'];
  }

  removeCommand(name) {
    return [...this.control, 'stop', name];
  }
}

export const CONTENDERS = [
  { name: 'tenure', create: (size) => new TenureFleet(size) },
  { name: 'tenure, PTY', create: (size) => new TenureFleet(size, 'pty') },
  { name: 'floor', create: (size) => new FloorFleet(size) },
  { name: 'floor, PTY', create: (size) => new FloorFleet(size, 'pty') },
  { name: 'pm2', create: (size) => new Pm2Fleet(size), missing: !pm2 && 'npm install --global pm2' },
  {
    name: 'supervisord',
    create: (size) => new SupervisordFleet(size),
    missing: !supervisord && 'apt-get install supervisor',
  },
];
