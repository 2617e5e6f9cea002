// What the stand-in makes of its arguments. Like the real programs, it resumes with the settings that it last had.
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const { basename } = require('node:path');
const { parseArgs } = require('node:util');

const isCodex = basename(process.argv[1]) === 'codex';
const TAKE_VALUES = [
  'resume',
  'model',
  'permission-mode',
  'settings',
  'agent',
  'agents',
  'session-id',
  'cd',
  'c',
  'remote',
  'allowedTools',
];
const { values, positionals } = parseArgs({
  strict: false,
  options: Object.fromEntries(TAKE_VALUES.map((name) => [name, { type: 'string' }])),
});
const command = isCodex && /^(resume|fork|exec)$/.test(positionals[0]) && positionals.shift();

exports.isOneShot = command === 'exec' || values.p === true;
exports.isFork = command === 'fork';
exports.resumedId = command && !exports.isOneShot ? positionals.shift() : values.resume;
exports.prompt = positionals[0];

exports.enterFolder = () => {
  if (values.cd) process.chdir(values.cd);
  if (!values.worktree) return;
  const folder = `.claude/worktrees/${values.worktree === true ? randomUUID() : values.worktree}`;
  fs.mkdirSync(folder, { recursive: true });
  process.chdir(folder);
};

exports.settingsOf = (id) => {
  const path = `${process.env.HOME}/settings-${id}.json`;
  const settings = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, 'utf8')) : { asks: true };
  if (values.model) settings.model = values.model === 'default' ? undefined : values.model;
  if (values['permission-mode']) settings.asks = values['permission-mode'] === 'manual';
  if (values['dangerously-bypass-approvals-and-sandbox']) settings.asks = false;
  fs.writeFileSync(path, JSON.stringify(settings));
  return settings;
};
