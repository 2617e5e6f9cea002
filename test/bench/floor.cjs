// The floor: tenure's two processes, and the reads that its evidence needs, in bare Node. It parses and checks nothing.
const fs = require('node:fs');

const RESCAN_MS = 30_000;
const buffer = Buffer.alloc(4096);

function readIfPresent(path) {
  try {
    const fd = fs.openSync(path, 'r');
    const length = fs.readSync(fd, buffer);
    fs.closeSync(fd);
    return buffer.toString('utf8', 0, length);
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
  }
}

const listPids = () => fs.readdirSync('/proc').filter(Number);

/** Every spec with its hash, every launch record, and each process's state and tag. */
function readFacts() {
  const { hash } = require('node:crypto');
  const readEach = (folder, read) =>
    fs.readdirSync(folder).flatMap((name) => {
      const files = fs.readdirSync(`${folder}/${name}`);
      return files.map((file) => read(readIfPresent(`${folder}/${name}/${file}`) ?? '', name));
    });
  const isKernels = (stat) => stat?.split(' ', 9)[8] & 0x200000;
  return {
    specs: readEach('specs', (script, name) => ({ name, script, sha256: hash('sha256', script) })),
    records: readEach('records', (pid, name) => ({ name, pid })),
    processes: listPids()
      .filter((pid) => !isKernels(readIfPresent(`/proc/${pid}/stat`)))
      .map((pid) => readIfPresent(`/proc/${pid}/limits`)?.length),
  };
}

function openTerminal(file, args) {
  const { Terminal } = require('@xterm/headless');
  const terminal = require('node-pty').spawn(file, args, {});
  let screen;
  terminal.onData((data) => (screen ??= new Terminal({ scrollback: 0 })).write(data));
  return terminal;
}

const ROLES = {
  supervise(kind) {
    const execArgv = kind === 'exec' ? ['--no-opt'] : [];
    const keeper = require('node:child_process').fork(__filename, ['keep', kind], { execArgv });
    for (const spec of readFacts().specs) keeper.send(spec);
    keeper.on('message', ({ name }) => {
      listPids();
      const script = readIfPresent(`specs/${name}/spec`);
      if (script) keeper.send({ name, script });
    });
    setInterval(readFacts, RESCAN_MS);
  },

  keep(kind) {
    const { spawn } = require('node:child_process');
    process.on('message', ({ name, script }) => {
      const [file, ...args] = ['prlimit', '--rttime=1000000000', 'sh', '-c', script];
      const task = kind === 'pty' ? openTerminal(file, args) : spawn(file, args, { stdio: 'ignore' });
      task.on('exit', () => process.connected && process.send({ name }));
      fs.mkdirSync(`records/${name}`, { recursive: true });
      fs.writeFileSync(`records/${name}/record`, String(task.pid));
    });
  },

  list: () => console.log(JSON.stringify(readFacts())),

  remove(name) {
    const { pid } = readFacts().records.find((record) => record.name === name);
    fs.writeFileSync(`specs/${name}/spec`, '', { flush: true });
    process.kill(Number(pid));
    while (fs.existsSync(`/proc/${pid}`));
    readFacts();
    fs.unlinkSync(`specs/${name}/spec`);
  },

  /** Opens a terminal for a viewer. It reports its pid once that can connect. */
  hold(name, script) {
    require('node:net')
      .createServer((socket) => {
        const terminal = openTerminal('sh', ['-c', script]);
        terminal.onData((data) => socket.write(data));
        socket.on('data', (data) => terminal.write(data)).on('error', () => process.exit());
      })
      .listen(`${name}.socket`, () => fs.appendFileSync('pids', `${process.pid}\n`));
  },

  attach(name) {
    process.stdin.setRawMode(true);
    process.stdin.pipe(require('node:net').connect(`${name}.socket`)).pipe(process.stdout);
  },
};

const [role, ...words] = process.argv.slice(2);
ROLES[role](...words);
