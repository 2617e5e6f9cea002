// An npm project in `repo`, with all that a worktree of it needs before its tests can run.

const PACKAGE = {
  name: 'shop',
  version: '1.0.0',
  scripts: { test: 'node --test' },
};

const TENURE_KDL = `argv "claude" "--permission-mode" "manual"
setup "npm ci"
check "npm test"
port "PORT"
teardown "echo $PORT >> $HOME/torn-down"
template "second-opinion" {
  argv "codex"
}
`;

// It writes its port to the given file, leaves a server behind in a session of its own, and ends once that listens.
const SERVE = `if (!process.send) {
  require('node:fs').writeFileSync(process.argv[2], process.env.PORT);
  const server = require('node:child_process').fork(__filename, { detached: true, stdio: 'ignore' });
  server.on('message', () => process.exit(0)).on('exit', () => process.exit(1));
} else {
  process.loadEnvFile();
  const { SECRET, PORT } = process.env;
  const facts = JSON.stringify({ pid: process.pid, secret: SECRET, shout: require.resolve('shout') });
  require('node:http')
    .createServer((request, response) => response.end(facts))
    .listen(PORT, '127.0.0.1', () => process.send('listening'));
}
`;

// With $GATE, it makes the file $GATE.reached and goes on once $GATE.open is there.
const TESTS = `const assert = require('node:assert');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: delay } = require('node:timers/promises');

test('the farewell is polite', () => {
  assert.match(require('shout')(fs.readFileSync('farewell.txt', 'utf8')), /^GOODBYE/);
});

test('the secret and the port are set', () => {
  process.loadEnvFile();
  assert.ok(process.env.SECRET && process.env.PORT);
});

test('the gate opens', async () => {
  const { GATE } = process.env;
  if (!GATE) return;
  fs.writeFileSync(GATE + '.reached', '');
  while (!fs.existsSync(GATE + '.open')) await delay(50);
});
`;

export async function addNpmProject(box) {
  const files = {
    'home/.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    'shout/package.json': JSON.stringify({ name: 'shout', version: '1.0.0' }),
    'shout/index.js': 'module.exports = (text) => text.toUpperCase();\n',
    'repo/package.json': JSON.stringify(PACKAGE),
    'repo/.gitignore': '.env\nnode_modules\n',
    'repo/.worktreeinclude': '.env\n',
    'repo/.tenure.kdl': TENURE_KDL,
    'repo/serve.js': SERVE,
    'repo/shop.test.js': TESTS,
    'repo/greeting.txt': 'hello\n',
    'repo/farewell.txt': 'goodbye\n',
    'repo/colours.txt': 'white\n',
  };
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  await box.sh(`cd repo; npm pack ../shout; npm install --package-lock-only ./shout-1.0.0.tgz
    git add .; git commit -qm shop`);
}
