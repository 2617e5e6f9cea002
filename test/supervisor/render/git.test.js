import fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { allNeed, ROOT } from '../../support/programs.js';
import {
  apply,
  createCheckout,
  createSite,
  git,
  modeOf,
  planOf,
  problemsOf,
  put,
  render,
} from './support.js';

afterEach(() => vi.unstubAllEnvs());

const SEAT = `
  copy "_templates/persona.md" ".claude/persona.md"
  json-upsert ".claude/settings.local.json" {
    content #"""
      { "hooks": { "Stop": [{ "type": "command", "command": "$ST_HOOKS/stop.sh" }] } }
      """#
  }
  ensure-line ".claude/rules/team.md" "@../persona.md"
  file "NOTES.md" "notes"
  git-exclude ".claude/" "./NOTES.md"`;

const tracked = (path) => expect.stringContaining(`render-error: ${path} is tracked by git`);
const uninspectable = expect.stringMatching(/^render-error: git cannot inspect the checkout/);

describe('a Claude Code seat leaves git status clean, and renders the same again', () => {
  test.each([
    ['a checkout', (checkout) => checkout],
    ['a folder inside one', (checkout) => join(checkout, 'app [1]')],
    [
      'a linked worktree',
      (checkout) => {
        git(checkout, 'worktree', 'add', '-q', '../linked');
        return join(checkout, '../linked');
      },
    ],
  ])('in %s', async (_, chooseFolder) => {
    const { subject, workspace, catalog, at } = createSite();
    createCheckout(workspace, { 'app [1]/main.js': '' });
    put(join(catalog, '_templates/persona.md'), 'Be kind.\n');
    const folder = chooseFolder(workspace);
    const pine = subject(SEAT, { folder, env: { ST_HOOKS: '/hooks' } });
    const plan = await planOf(pine);
    expect(plan.changes).toEqual([...plan.outputs.map(({ path }) => path), at('.git/info/exclude')]);
    expect(apply(plan)).toEqual({ written: plan.changes, warnings: [] });
    expect(fs.readFileSync(join(folder, '.claude/settings.local.json'), 'utf8')).toContain(
      '"/hooks/stop.sh"',
    );
    expect(git(folder, 'status', '--porcelain')).toBe('');
    expect(await render(pine)).toEqual({ written: [], warnings: [] });
  });
});

describe('a tracked file', () => {
  test('holds the agent if it would change, even once deleted or behind a symlink', async () => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace, { 'a é': 'a', gone: 'b', real: 'c' });
    fs.unlinkSync(at('gone'));
    fs.symlinkSync('real', at('link'));
    const directives = 'file "new" "x"\nensure-line "a é" "x"\nfile "gone" "x"\nfile "link" "x"';
    expect(await problemsOf(subject(directives))).toEqual(['a é', 'gone', 'real'].map(at).map(tracked));
  });

  test('is fine with identical bytes, and keeps its mode', async () => {
    const { subject, workspace, catalog, at } = createSite();
    createCheckout(workspace, { tool: 'same' });
    put(join(catalog, 'tool'), 'same', 0o755);
    expect((await render(subject('copy "tool" "tool"'))).written).toEqual([]);
    expect(modeOf(at('tool')) & 0o111).toBe(0);
  });

  test('is judged by the checkout that holds it: a linked worktree or a nested repository', async () => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace);
    git(workspace, 'worktree', 'add', '-q', 'linked');
    put(at('linked/staged'), 'a');
    git(at('linked'), 'add', 'staged');
    createCheckout(at('nested'));
    const directives = 'file "staged" "x"\nfile "linked/staged" "x"\nfile "nested/README.md" "x"';
    expect(await problemsOf(subject(directives))).toEqual(
      ['linked/staged', 'nested/README.md'].map(at).map(tracked),
    );
  });

  test('is matched by its name, never by a pattern', async () => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace, { 'README.md': '', ':(top)x': '', '--all': '' });
    expect(await problemsOf(subject('file "*.md" "x"\nfile ":(top)x" "x"\nfile "--all" "x"'))).toEqual(
      [':(top)x', '--all'].map(at).map(tracked),
    );
  });

  test("is found whatever the caller's GIT_ variables say", async () => {
    const { subject, workspace, root, at } = createSite();
    createCheckout(workspace);
    vi.stubEnv('GIT_INDEX_FILE', join(root, 'other-index'));
    expect(await problemsOf(subject('file "README.md" "x"'))).toEqual([tracked(at('README.md'))]);
  });
});

describe('a checkout that git cannot inspect holds the agent', () => {
  test.each([
    ['a damaged index', (folder) => put(join(folder, '.git/index'), 'junk')],
    ['no HEAD, inside another checkout', (folder) => fs.unlinkSync(join(folder, '.git/HEAD'))],
    [
      'a worktree whose repository is gone',
      (folder) => {
        fs.rmSync(join(folder, '.git'), { recursive: true });
        put(join(folder, '.git'), 'gitdir: ../gone\n');
      },
    ],
  ])('%s', async (_, damage) => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace);
    createCheckout(at('inner'));
    damage(at('inner'));
    expect(await problemsOf(subject('file "a" "x"; file "b" "x"', { folder: at('inner') }))).toEqual([
      uninspectable,
    ]);
  });

  test('no git installed, unless there is nothing to ask it', async () => {
    const { subject, workspace, root } = createSite();
    createCheckout(workspace);
    const settled = subject('file "a" "x"; git-exclude "a"');
    await render(settled);
    vi.stubEnv('PATH', root);
    expect(await problemsOf(subject('file "b" "x"'))).toEqual([expect.stringContaining('install it')]);
    expect(await render(settled)).toEqual({ written: [], warnings: [] });
    expect((await render(subject('file "b" "x"', { folder: root }))).written).toEqual([join(root, 'b')]);
  });
});

describe('a .git folder that holds no repository is passed over', () => {
  test.each([[[]], [['hooks/pre-commit', 'info/exclude']]])('with the files %j', async (files) => {
    const { subject, root, workspace, at } = createSite();
    for (const folder of [root, at('inner')]) {
      fs.mkdirSync(join(folder, '.git'), { recursive: true });
      for (const file of files) put(join(folder, '.git', file), '');
    }
    expect((await render(subject('file "inner/a" "x"'))).written).toEqual([at('inner/a')]);
    createCheckout(workspace);
    const inner = (directives) => subject(directives, { folder: at('inner') });
    expect(await problemsOf(inner('file "a" "y"'))).toEqual([tracked(at('inner/a'))]);
    await render(inner('file "b" "y"; git-exclude "b"'));
    expect(git(workspace, 'status', '--porcelain')).toBe('');
  });
});

// Only root can give a checkout away.
describe("another user's checkout renders once safe.directory is given", () => {
  allNeed(ROOT);

  const byCount = (folder) => ({
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'safe.directory',
    GIT_CONFIG_VALUE_0: folder,
  });
  const byFile = (folder) => {
    put(`${folder}.config`, `[safe]\ndirectory = ${folder}\n`);
    return { GIT_CONFIG_GLOBAL: `${folder}.config` };
  };
  test.each([
    ['GIT_CONFIG_COUNT', byCount, false],
    ["GIT_CONFIG_COUNT in the agent's env", byCount, true],
    ['GIT_CONFIG_GLOBAL', byFile, false],
    ['git -c', (folder) => ({ GIT_CONFIG_PARAMETERS: `'safe.directory=${folder}'` }), false],
  ])('by %s', async (_, variablesFor, isDeclared) => {
    const { subject, root, workspace, at } = createSite();
    createCheckout(workspace);
    fs.chownSync(workspace, 12345, 12345);
    vi.stubEnv('HOME', root);
    vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
    vi.stubEnv('GIT_CONFIG_COUNT', '0');
    expect(await problemsOf(subject('file "a" "x"'))).toEqual([uninspectable]);
    const variables = variablesFor(workspace);
    if (!isDeclared) for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    const env = isDeclared ? variables : {};
    expect(await render(subject('file "a" "x"; git-exclude "a"', { env }))).toEqual({
      written: [at('a'), at('.git/info/exclude')],
      warnings: [],
    });
    expect(await problemsOf(subject('file "README.md" "x"', { env }))).toEqual([tracked(at('README.md'))]);
  });
});

describe('git-exclude', () => {
  test("adds each line once after the user's, and keeps # and ! literal", async () => {
    const { subject, workspace, at, read } = createSite();
    createCheckout(workspace);
    put(at('.git/info/exclude'), 'mine');
    await render(subject('file "#a" ""; file "!b" ""; git-exclude "#a" "!b" "mine"; git-exclude "#a"'));
    expect(read('.git/info/exclude')).toBe('mine\n\\#a\n\\!b\n');
    expect(git(workspace, 'status', '--porcelain')).toBe('');
  });

  test('creates the file, and hides nothing outside the workspace', async () => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace, { 'app/main.js': '' });
    fs.rmSync(at('.git/info'), { recursive: true, force: true });
    put(at('notes'), '');
    await render(subject('file "deep/notes" ""; git-exclude "notes"', { folder: at('app') }));
    expect(git(workspace, 'status', '--porcelain')).toBe('?? notes\n');
  });

  test('only warns outside a checkout', async () => {
    const { subject, at } = createSite();
    expect(await render(subject('file "a" "x"; git-exclude "a"'))).toEqual({
      written: [at('a')],
      warnings: [expect.stringContaining('is not in a git checkout')],
    });
  });

  test('undoes the render if the file cannot be written', async () => {
    const { subject, workspace, at } = createSite();
    createCheckout(workspace);
    const plan = await planOf(subject('file "a" "x"; git-exclude "a"'));
    fs.rmSync(at('.git/info'), { recursive: true, force: true });
    put(at('.git/info'), '');
    expect(() => apply(plan)).toThrow(/changed nothing: ENOTDIR/);
    expect(fs.existsSync(at('a'))).toBe(false);
  });
});
