// Real Nomad servers with two clients, with ACLs and mutual TLS, set up by the steps of docs/run-on-a-cluster.md.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { endProcessesIn, signal, until } from '../support/processes.js';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const NOBODY = 65534;
const AS_USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
export const NODES = ['ash', 'birch'];

export class Nomad {
  agents = {};
  ids = {};

  constructor() {
    if (!process.env.REAL_NOMAD || Object.keys(networkInterfaces()).join() !== 'lo')
      throw new Error('Nomad runs only in a namespace of its own; use npm run test:cluster');
    // Short, since each task has a socket below it. Codex refuses a home under /tmp.
    this.root = fs.mkdtempSync('/var/tmp/tc-');
    this.program = this.path('nomad');
    this.settings = {
      NOMAD_ADDR: 'https://127.0.0.1:4646',
      NOMAD_CACERT: this.path('nomad-agent-ca.pem'),
      NOMAD_CLIENT_CERT: this.path('global-cli-nomad.pem'),
      NOMAD_CLIENT_KEY: this.path('global-cli-nomad-key.pem'),
    };
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** The first server is called `server`, and the next ones `server-2` and so on. */
  async start({ memoryMb = 4096, megahertz = 8000, servers = 1 } = {}) {
    this.#install();
    for (const words of ['ca create', 'cert create -server', 'cert create -client', 'cert create -cli'])
      await this.cli('tls', ...words.split(' '));
    this.serverPorts = Object.fromEntries(
      Array.from({ length: servers }, (_, index) => [
        index ? `server-${index + 1}` : 'server',
        4646 - 10 * index,
      ]),
    );
    for (const [name, port] of Object.entries(this.serverPorts))
      this.#configure(
        name,
        port,
        `server {
          enabled = true
          bootstrap_expect = ${servers}
          heartbeat_grace = "4s"
          min_heartbeat_ttl = "2s"
          ${servers > 1 ? `server_join { retry_join = ${this.#addresses(2)}, retry_interval = "1s" }` : ''}
        }`,
      );
    for (const [index, name] of NODES.entries()) this.#configureClient(name, index, memoryMb, megahertz);
    if (AS_USER.uid) execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, this.root]);
    for (const name of [...Object.keys(this.serverPorts), ...NODES]) this.launch(name);

    await this.#bootstrap();
    const policy = (name) => join(REPOSITORY, `nomad/${name}.hcl`);
    await this.cli('acl', 'policy', 'apply', 'tenure-operator', policy('operator'));
    await this.cli('acl', 'policy', 'apply', '-namespace=default', 'tenure-supervisor', policy('supervisor'));
    this.settings.NOMAD_TOKEN = await this.tokenFor('tenure-operator');
    for (const name of NODES) this.ids[name] = (await this.untilNode(name, 'ready')).ID;
    return this;
  }

  /** Of every server: the port for calls follows that for HTTP, and then comes the one for gossip. */
  #addresses(offset) {
    return JSON.stringify(Object.values(this.serverPorts).map((port) => `127.0.0.1:${port + offset}`));
  }

  async #bootstrap() {
    const bootstrap = () => this.cli('acl', 'bootstrap', '-json').catch(() => undefined);
    this.rootToken = JSON.parse(await until(bootstrap, 'the server to lead')).SecretID;
  }

  /** Takes a snapshot. Gives the function that replaces the server by a new one, restored from it. */
  async snapshot() {
    const [file, { rootToken }] = [this.path('snapshot'), this];
    await this.cli('operator', 'snapshot', 'save', file);
    return async () => {
      // No client may meet the server while it is empty.
      for (const name of NODES) this.signal(name, 'SIGSTOP');
      await this.kill('server');
      fs.rmSync(this.path('server/data'), { recursive: true });
      this.rootToken = '';
      this.launch('server');
      await this.#bootstrap();
      await this.cli('operator', 'snapshot', 'restore', file);
      this.rootToken = rootToken;
      for (const name of NODES) this.signal(name, 'SIGCONT');
    };
  }

  /** The token of a job's supervisor, from its client's own database. */
  async identityOf(job) {
    const { ID, NodeName } = (await this.api(`/v1/job/${job}/allocations`)).find(
      (one) => one.DesiredStatus === 'run',
    );
    const stored = fs.readFileSync(this.path(NodeName, 'data/client/state.db'), 'latin1');
    return stored
      .match(/eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{342}/g)
      .find((token) => Buffer.from(token.split('.')[1], 'base64url').includes(ID));
  }

  async tokenFor(policy, ...flags) {
    return JSON.parse(await this.cli('acl', 'token', 'create', '-json', `-policy=${policy}`, ...flags))
      .SecretID;
  }

  /** Nomad's own command line, with the management token. */
  async cli(...words) {
    const env = {
      ...this.settings,
      NOMAD_TOKEN: this.rootToken ?? '',
      HOME: this.root,
      CHECKPOINT_DISABLE: '1',
    };
    return (await promisify(execFile)(this.program, words, { cwd: this.root, env, maxBuffer: 2 ** 28 }))
      .stdout;
  }

  /** Nomad's API, by default with the management token. */
  async api(path, method = 'GET', body = undefined, token = this.rootToken) {
    const { NOMAD_ADDR, NOMAD_CACERT, NOMAD_CLIENT_CERT, NOMAD_CLIENT_KEY } = this.settings;
    const [ca, cert, key] = [NOMAD_CACERT, NOMAD_CLIENT_CERT, NOMAD_CLIENT_KEY].map((file) =>
      fs.readFileSync(file),
    );
    const headers = { 'X-Nomad-Token': token };
    const request = https.request(NOMAD_ADDR + path, { method, headers, ca, cert, key, agent: false });
    const [response] = await once(request.end(JSON.stringify(body)), 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${answer}`);
    return answer && JSON.parse(answer);
  }

  untilNode(name, status) {
    const find = async () =>
      (await this.api('/v1/nodes').catch(() => [])).find(
        (node) => node.Name === name && node.Status === status,
      );
    return until(find, `${name} to be ${status}`);
  }

  launch(name, env = {}, program = this.program) {
    const log = fs.openSync(this.path(`${name}.log`), 'a');
    this.agents[name] = spawn(program, ['agent', '-config', this.path(`${name}.hcl`)], {
      ...AS_USER,
      cwd: this.root,
      detached: true,
      stdio: ['ignore', log, log],
      env: {
        PATH: `${this.path(name, 'bin')}:/usr/bin:/bin`,
        HOME: this.path(name, 'home'),
        LANG: 'C.UTF-8',
        TENURE_SCOPES: 'off',
        NODE_NAME: name,
        // As if whoever started the client had these in their shell.
        NOMAD_TOKEN: 'token-of-the-shell',
        TENURE_CLUSTER: '1',
        ...env,
      },
    });
    fs.closeSync(log);
  }

  /** A server of another cluster, which waits for two more. Gives its address. */
  launchLeaderless() {
    this.#configure('lonely', 4746, 'server { enabled = true, bootstrap_expect = 3 }');
    this.launch('lonely');
    return 'https://127.0.0.1:4746';
  }

  signal(name, what) {
    signal(this.agents[name].pid, what);
  }

  async kill(name) {
    const ended = once(this.agents[name], 'exit');
    this.signal(name, 'SIGKILL');
    await ended;
  }

  /** Puts a copy of the package on a node's PATH, or with null takes it away. */
  link(name, copy = 'tenure') {
    const script = this.path(name, 'bin/tenure');
    fs.rmSync(script, { force: true });
    if (copy === null) return;
    const launcher = `#!/bin/sh\nexec '${this.path('node')}' '${this.path(copy, 'dist/tenure.cjs')}' "$@"\n`;
    fs.writeFileSync(script, launcher, { mode: 0o755 });
  }

  async stop() {
    await endProcessesIn(this.root);
    fs.rmSync(this.root, { recursive: true, force: true });
  }

  /** Copies, since Nomad's user may not be able to enter the checkout or the cache. */
  #install() {
    fs.copyFileSync(process.env.REAL_NOMAD, this.program);
    fs.copyFileSync(process.execPath, this.path('node'));
    this.installCopy('tenure', REPOSITORY);
  }

  installCopy(copy, from) {
    for (const part of ['dist', 'package.json', 'node_modules/node-pty']) {
      fs.mkdirSync(dirname(this.path(copy, part)), { recursive: true });
      fs.cpSync(join(from, part), this.path(copy, part), { recursive: true, dereference: true });
    }
  }

  #configureClient(name, index, memoryMb, megahertz) {
    for (const folder of ['bin', 'home']) fs.mkdirSync(this.path(name, folder), { recursive: true });
    this.link(name);
    this.#configure(
      name,
      4656 + 10 * index,
      `client {
        enabled = true
        servers = ${this.#addresses(1)}
        network_interface = "lo"
        cpu_total_compute = ${megahertz}
        memory_total_mb = ${memoryMb}
        gc_disk_usage_threshold = 100
        options = {
          "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
          "driver.allowlist" = "raw_exec"
        }
      }
      plugin "raw_exec" { config { enabled = true } }`,
    );
  }

  #configure(name, port, own) {
    const certificate = this.path(`global-${NODES.includes(name) ? 'client' : 'server'}-nomad`);
    fs.writeFileSync(
      this.path(`${name}.hcl`),
      `name = "${name}"
      data_dir = "${this.path(name, 'data')}"
      disable_update_check = true
      bind_addr = "127.0.0.1"
      advertise { http = "127.0.0.1", rpc = "127.0.0.1", serf = "127.0.0.1" }
      ports { http = ${port}, rpc = ${port + 1}, serf = ${port + 2} }
      consul { auto_advertise = false, server_auto_join = false, client_auto_join = false }
      acl { enabled = true, token_min_expiration_ttl = "1s" }
      tls {
        http = true
        rpc = true
        verify_server_hostname = true
        verify_https_client = true
        ca_file = "${this.settings.NOMAD_CACERT}"
        cert_file = "${certificate}.pem"
        key_file = "${certificate}-key.pem"
      }
      ${own}\n`,
    );
  }
}
