import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { isAlive, signal, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';
import { openTerminal } from '../support/terminal.js';
import { PROGRAMS, REAL, rig, running } from './support/rig.js';
import script from './support/script.cjs';

describe.each(PROGRAMS)('%s', (program) => {
  test('a life from init to unpublish runs unattended, and gc then reclaims the worktree', async () => {
    const box = await rig(program);
    const printed = await box.sh(
      `tenure init --name pine --worktree --trust -- ${program}
      tenure up --once
      tenure prompt pine 'fix the failing test MARK-one' --wait
      tenure ls
      tenure restart pine
      tenure prompt pine RECALL --wait
      tenure tasks --json > ../tasks.json
      tenure agent retire pine --unpublish`,
      { cwd: box.path('repo') },
    );
    expect(printed).toMatch(
      /\necho fix the failing test MARK-one\n.*\ndev3.pine .* done .*\nrestarted .*\nrecalled \[MARK-one\]\nremoved .*nothing of dev3.pine runs \(containment: tag\)\n$/,
    );
    expect(JSON.parse(box.read('tasks.json')).tasks[0].runtime.pids.filter(isAlive)).toEqual([]);
    expect(await box.sh('cd repo.worktrees/pine; git status --short --ignored --branch')).toBe('## pine\n');
    await box.ok(['gc', 'apply', '--grace', '0s', '--kind', 'worktree']);
    expect(fs.readdirSync(box.path('repo.worktrees'))).toEqual([]);
    expect((await box.run(['transcript', 'pine'])).stdout).toMatch(
      /^user .*\n {2}fix the failing test MARK-one\nassistant .*\n {2}echo fix/,
    );
  });

  test('any text arrives whole, as text, and each answer is whole', async () => {
    const box = await running(program);
    const texts = [
      'see @package.json',
      'a path that ends in C:\\',
      '!touch ran-in-a-shell',
      '/etc/hosts is wrong',
      '- item "quoted" $HOME `x` é 漢字 🙂',
      Array.from({ length: 120 }, (_, index) => (index % 7 === 3 ? '' : `  line ${index}`))
        .join('\n')
        .trim(),
      `${'long '.repeat(4000)}end`,
    ];
    for (const text of texts) expect(await box.answer('pine', `${text}\n`)).toBe(`echo ${text}`);
    expect(await box.answer('pine', 'keys \x03 \x1b[201~\r\nstay text')).toBe(
      'echo keys ␃ ␛[201~\nstay text',
    );
    expect(box.prompts().slice(0, -1)).toEqual(texts);
    expect(await box.answer('pine', 'LONG 500')).toBe(script.longAnswer(500));
    expect(await box.answer('pine', 'RUN sh -c true')).toBe(script.AFTER_COMMAND);
    expect(box.read('repo/ran-in-a-shell')).toBeUndefined();
  });

  test('a prompt waits for the turn before it, and a sender that gives up types nothing', async () => {
    const box = await running(program);
    const hold = `HOLD ${box.path('go')}`;
    expect(await box.prompt('pine', hold)).toMatchObject({
      status: 'submitted',
      exit: 0,
      typed: true,
      activity: { state: 'working' },
    });
    expect((await box.ok(['ls'])).agents[0].activity).toEqual({
      state: 'working',
      kind: null,
      message: null,
      since: expect.any(String),
    });
    expect(await box.prompt('pine', 'too late', '--timeout', '200ms')).toMatchObject({
      ...failure('timeout'),
      typed: false,
    });
    const aborted = await library.prompt({
      catalog: box.catalog,
      id: 'pine',
      text: 'aborted',
      signal: AbortSignal.timeout(500),
    });
    expect(aborted).toMatchObject({ code: 'aborted' });

    const next = box.answer('pine', 'next');
    box.write('go', '');
    expect(await next).toBe('echo next');
    expect(box.prompts()).toEqual([hold, 'next']);
  });

  test('on an approval it says what is asked and types nothing; send warns', async () => {
    const box = await running(program);
    const asked = {
      state: 'blocked',
      kind: 'permission',
      message: expect.stringContaining('touch approved'),
    };
    expect(await box.prompt('pine', 'ASK touch approved', '--wait')).toMatchObject({
      status: 'blocked',
      exit: 5,
      typed: true,
      activity: asked,
    });
    expect(await box.prompt('pine', 'please stop')).toMatchObject({
      status: 'blocked',
      exit: 5,
      typed: false,
      activity: asked,
    });
    expect(await box.run(['prompt', 'pine', 'yes'])).toMatchObject({
      code: 5,
      stdout: '',
      stderr: expect.stringContaining('Nothing was typed'),
    });
    expect((await box.run(['ls'])).stdout).toMatch(/dev3.pine +blocked \d+s +\S/);
    expect(await box.task('pine')).toMatchObject({ activity: asked });

    expect((await box.ok(['send', 'pine', '--key', 'escape'])).warning).toContain('touch approved');
    await box.reach('pine', 'idle');
    expect(await box.answer('pine', 'go on')).toBe('echo go on');
    expect([box.read('repo/approved'), box.prompts()]).toEqual([undefined, ['ASK touch approved', 'go on']]);
    const { events } = await box.ok(['events']);
    const states = events.flatMap(({ type, details }) => (type === 'activity' ? details.state : []));
    expect(states.join(' ')).toMatch(/^idle (working )?(blocked )+(working )?idle (working )?done$/);
  });

  test("it types neither over a person's draft nor into a menu", async () => {
    const box = await running(program);
    await box.answer('pine', 'first');
    const terminal = openTerminal(box, 'tenure attach pine');
    await terminal.shows('echo first');
    terminal.type('half a thought');
    await terminal.shows('half a thought');
    const refused = { status: 'blocked', exit: 5, typed: false };
    expect(await box.prompt('pine', 'mine')).toMatchObject({
      ...refused,
      message: expect.stringContaining('unsent text'),
    });
    terminal.type('\x15');
    expect(await box.answer('pine', 'second')).toBe('echo second');

    expect(await box.prompt('pine', '/model')).toMatchObject({ status: 'blocked', typed: true });
    expect(await box.prompt('pine', 'mine')).toMatchObject({
      ...refused,
      activity: { state: 'blocked', message: expect.stringMatching(/model/i) },
    });
    terminal.type('\x1b');
    await box.reach('pine', 'idle,done');
    await box.answer('pine', 'third');
    expect(box.prompts()).toEqual(['first', 'second', 'third']);
  });

  test('an API error, an interruption and an exit each fail the turn', async () => {
    const box = await running(program);
    const failed = (text) => ({
      status: 'failed',
      exit: 1,
      typed: true,
      message: expect.stringContaining(text),
    });
    expect(await box.prompt('pine', 'FAIL', '--wait')).toMatchObject({
      ...failed('the pretend model is down'),
      activity: { state: 'error' },
    });
    expect(await box.answer('pine', 'again')).toBe('echo again');

    for (const [file, cause, disturb] of [
      ['one', 'interrupted', () => box.ok(['send', 'pine', '--key', 'escape'])],
      ['two', 'SIGKILL', async () => (await box.task('pine')).pids.forEach((pid) => signal(pid, 'SIGKILL'))],
    ]) {
      const waiting = box.start(['prompt', 'pine', `HOLD ${box.path(file)}`, '--wait', '--json']);
      await box.untilPrompted(`HOLD ${box.path(file)}`);
      await disturb();
      expect(resultOf(await waiting.done)).toMatchObject(failed(cause));
      // Claude Code puts a prompt that it had not begun to answer back into the box.
      if (file === 'one') await box.ok(['send', 'pine', ...Array(3).fill(['--key', 'ctrl-u']).flat()]);
    }
    expect((await box.task('pine')).activity).toEqual({
      state: 'unknown',
      kind: null,
      message: null,
      since: null,
    });
    expect(await box.prompt('pine', 'anyone?')).toMatchObject({ ...failure('not-running'), typed: false });
  });

  test('on a trust dialog or a first-run dialog, it needs someone', async () => {
    const box = await rig(program);
    const settings = () => ['.claude.json', '.codex/config.toml'].map((name) => box.read(`home/${name}`));
    const before = settings();
    await box.init('pine');
    expect(settings()).toEqual(before);
    await box.upOnce();
    const trust = { state: 'blocked', message: expect.stringMatching(/trust this folder/i) };
    expect(await box.prompt('pine', 'hello')).toMatchObject({
      status: 'blocked',
      exit: 5,
      typed: false,
      activity: trust,
    });

    // Neither program reports these two.
    await box.trustRepo();
    const firstRun = !REAL
      ? [`argv "${program}"`, 'env { STAND_IN_FIRST_RUN 1 }']
      : program === 'codex'
        ? ['argv "codex"', `env { CODEX_HOME "${box.path('home')}"; OPENAI_API_KEY "" }`]
        : ['argv "claude" "--dangerously-skip-permissions"', 'env { IS_SANDBOX 1 }'];
    box.declareInRepo('oak', ...firstRun);
    await box.upOnce();
    expect(await box.reach('oak', 'blocked')).toMatchObject(
      REAL && program === 'claude' ? { message: expect.stringMatching(/bypass/i) } : { kind: 'auth' },
    );
    expect(await box.prompt('oak', 'hello')).toMatchObject({ status: 'blocked', typed: false });
  });

  const count = REAL ? 200 : 24;
  test(
    `of ${count} prompts from four senders at once, none is lost, doubled, merged or given another's answer`,
    { timeout: 900_000 },
    async () => {
      const box = await running(program);
      const textsOf = (sender) =>
        Array.from({ length: count / 4 }, (_, index) => `sender ${sender} prompt ${index}`);
      await Promise.all(
        [1, 2, 3, 4].map(async (sender) => {
          for (const text of textsOf(sender)) expect(await box.answer('pine', text)).toBe(`echo ${text}`);
        }),
      );
      const sent = [1, 2, 3, 4].flatMap(textsOf).sort();
      expect(box.prompts().sort()).toEqual(sent);
      const { entries } = await box.ok(['transcript', 'pine']);
      expect(entries.map(({ text }) => text.trim())).toEqual(
        box.prompts().flatMap((text) => [text, `echo ${text}`]),
      );
    },
  );

  test('the same text twice in a row gets each turn its own answer', async () => {
    const box = await running(program);
    const site = { catalog: box.catalog, id: 'pine', wait: true };
    await box.reach('pine', 'idle');
    const results = [];
    for (const text of ['RECALL', 'MARK-a', 'RECALL', 'MARK-b', 'RECALL']) {
      if (text === 'RECALL') results.push(library.prompt({ ...site, text }));
      else await library.prompt({ ...site, text });
      await until(() => box.prompts().at(-1) === text);
    }
    expect((await Promise.all(results)).map(({ answer }) => answer)).toEqual([
      'recalled []',
      'recalled [MARK-a]',
      'recalled [MARK-a MARK-b]',
    ]);
  });
});
