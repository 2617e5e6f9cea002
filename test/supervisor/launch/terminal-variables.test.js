import { expect, test } from 'vitest';
import { until } from '../../support/processes.js';
import { KINDS, sandbox, task } from '../../support/sandbox.js';

async function environmentOf(kind, env, ...nodes) {
  const box = sandbox({ env });
  box.declare(
    'pine',
    task(
      kind,
      'main',
      '{ env; echo "charmap=$(locale charmap 2>&1)"; } > a; mv a seen; exec sleep 600',
      ...nodes,
    ),
  );
  await box.upOnce();
  const seen = await until(() => box.read(box.seat('pine', 'seen')));
  return Object.fromEntries(seen.split('\n').map((line) => line.split('=')));
}

test.each(KINDS)("a %s task gets nothing of the supervisor's terminal", async (kind) => {
  const names =
    'COLUMNS LINES TERMCAP COLORFGBG TERM_PROGRAM KITTY_WINDOW_ID VTE_VERSION WT_SESSION SSH_TTY GPG_TTY STY ZELLIJ';
  const outer = Object.fromEntries(names.split(' ').map((name) => [name, '7']));
  const kept = { SSH_AUTH_SOCK: '/agent', WEZTERM_CONFIG_FILE: '/settings' };
  const seen = await environmentOf(
    kind,
    { ...outer, ...kept, TERM: 'xterm-kitty', COLORTERM: 'rxvt' },
    'env { LINES "9" }',
  );
  expect(Object.keys(outer).filter((name) => name in seen)).toEqual(['LINES']);
  expect(seen).toMatchObject({ ...kept, LINES: '9' });
  expect([seen.TERM, seen.COLORTERM]).toEqual(
    kind === 'pty' ? ['xterm-256color', 'truecolor'] : ['dumb', undefined],
  );
});

test.each([
  [{ LANG: undefined }],
  [{ LANG: 'C' }],
  [{ LC_ALL: 'POSIX' }],
  [{ LC_CTYPE: 'UTF-8' }],
  [{ LANG: 'de_DE.ISO-8859-1' }],
  [{ LANG: 'xx_XX.UTF-8' }],
  [{ LC_TIME: 'xx_XX.UTF-8' }],
])('a task has a UTF-8 locale under a supervisor with %j', async (env) => {
  expect(await environmentOf('exec', env)).toMatchObject({ charmap: 'UTF-8' });
});

test("a locale that works stays as it is, and so does the spec's", async () => {
  const working = await environmentOf('pty', { LANG: 'C.utf8' });
  expect([working.LANG, working.LC_CTYPE, working.LC_ALL]).toEqual(['C.utf8', undefined, undefined]);
  expect((await environmentOf('pty', { LANG: 'xx_XX.UTF-8' }, 'env { LANG "C" }')).charmap).not.toBe('UTF-8');
});
