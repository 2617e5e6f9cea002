import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findHooks, hookProblem } from '../../../src/supervisor/render/hooks.js';
import { createSite, put } from './support.js';

function hooksOf(directives) {
  const { subject, catalog, at } = createSite();
  const folder = at('my $hooks');
  for (const name of ['stop', 'my script', 'lib/a.js']) put(join(folder, name), '', 0o755);
  put(join(folder, 'plain'), '');
  put(join(catalog, 'source'), '{"command": "$ST_HOOKS/gone"}');
  const pine = subject(directives, { env: { ST_HOOKS: folder } });
  return findHooks(pine).map((hook) => [hook.path.slice(folder.length), hookProblem(hook)]);
}

const brokenHooks = (directives) =>
  hooksOf(directives).flatMap(([path, problem]) => (problem ? `${path} ${problem}` : []));

const json = (value) => `json-upsert "f" ##"${JSON.stringify(value)}"##`;
const file = (text) => `file "f" ${JSON.stringify(text)}`;

test.each([
  [json({ command: '$ST_HOOKS/gone --now' }), '/gone does not exist'],
  [json({ command: '"${ST_HOOKS}/gone"' }), '/gone does not exist'],
  [json({ command: 'node "$ST_HOOKS"/lib/b.js' }), '/lib/b.js does not exist'],
  [json({ command: '"$$ST_HOOKS/stop.sh"' }), '/stop.sh does not exist'],
  [json({ command: "'$ST_HOOKS/plain' x" }), '/plain is not executable'],
  [json({ command: 'node', args: ['$ST_HOOKS/gone.js'] }), '/gone.js does not exist'],
  [json({ command: 'uv', args: ['run', '$ST_HOOKS/gone.py'] }), '/gone.py does not exist'],
  [json({ command: 'A=1 $ST_HOOKS/gone' }), '/gone does not exist'],
  [json({ command: 'cd "$$PROJECT" && python3 $ST_HOOKS/gone' }), '/gone does not exist'],
  [
    json({ a: { command: 'echo hi' }, b: { command: 'uv run $ST_HOOKS/gone.py' } }),
    '/gone.py does not exist',
  ],
  [file('notify = ["$ST_HOOKS/gone"]'), '/gone does not exist'],
  [file('#!/bin/sh\nexec "$ST_HOOKS/gone" "$$@"'), '/gone does not exist'],
  [file('#!/bin/sh\n"$ST_HOOKS/gone"'), '/gone does not exist'],
  [file('#!/usr/bin/env bash\nset -e\n. $ST_HOOKS/gone'), '/gone does not exist'],
  [file('[[hooks.Stop.hooks]]\ncommand = "$ST_HOOKS/gone"'), '/gone does not exist'],
  [file('// Guards\n{"command": ["sh", "$ST_HOOKS/gone"],}'), '/gone does not exist'],
  ['copy "source" "settings.json"', '/gone does not exist'],
])('%s names a hook that cannot run', (directive, problem) => {
  expect(brokenHooks(directive)).toEqual([problem]);
});

test.each([
  json({ command: '"$ST_HOOKS/my script" --now' }),
  json({ command: '$ST_HOOKS/my script', args: ['--now'] }),
  file('#!/bin/sh\ncat <<EOF\n$ST_HOOKS/example.sh\nEOF'),
  json({ command: 'sh $ST_HOOKS/plain;true', env: { PATH: '$ST_HOOKS/lib:/bin' } }),
  json({ command: '$ST_HOOKS/stop >> "$ST_HOOKS/log"' }),
  json({ command: '[ -x $ST_HOOKS/extra ] && $ST_HOOKS/extra' }),
  json({ command: '$ST_HOOKS/lib/$$EVENT.js' }),
  json({ deny: ['Read($ST_HOOKS/.env)', 'Edit(/$ST_HOOKS/**)'] }),
  file('See $ST_HOOKS/stop. Or (`$ST_HOOKS/plain`), or $ST_HOOKS/<name>.\n# $ST_HOOKS/old'),
  json({ command: '$ST_HOOKS/stop --log $ST_HOOKS/log.txt --state=$ST_HOOKS/state' }),
  json({ env: { STATE: '$ST_HOOKS/state.json', PATH: '$ST_HOOKS/bin:/bin' }, folders: ['$ST_HOOKS/data'] }),
  json({ command: 'node $ST_HOOKS/lib/a' }),
  json({ command: './save.sh $ST_HOOKS/state --source $ST_HOOKS/in; cp -r . $ST_HOOKS/out' }),
  json({ transcript: '$ST_HOOKS/last' }),
  json({ command: '$ST_HOOKS/my\\ script' }),
  json({ command: '$ST_HOOKS/"my script"' }),
  json({ command: '$ST_HOOKS/on-"$$EVENT".sh' }),
  json({ command: 'command -v $ST_HOOKS/extra && $ST_HOOKS/extra' }),
  json({ command: '[ -d $ST_HOOKS/local ] && $ST_HOOKS/local/run' }),
  json({ command: 'echo "write $ST_HOOKS/mine.sh"; rm -f $ST_HOOKS/old.sh' }),
  file('mkdir -p $ST_HOOKS/cache\n$ST_HOOKS/stop \\\n  $ST_HOOKS/out # was $ST_HOOKS/old.sh'),
  file('{"folders": [\n  "$ST_HOOKS/data"\n]}'),
  'file "CLAUDE.md" "Put a guard in $ST_HOOKS/mine.sh, and try it:\\nsh $ST_HOOKS/mine.sh"',
  'ensure-line "f" "@$ST_HOOKS/rules.md"',
  'copy "source" "notes.md"',
  `${json({ command: '$ST_HOOKS/made' })}; file "my $$hooks/made" ""`,
])('%s names none', (directive) => {
  expect(brokenHooks(directive)).toEqual([]);
});

test('a script that is there is a hook wherever it is named, but in prose or a comment', () => {
  const paths = (directive) => hooksOf(directive).map(([path]) => path);
  const text = 'date; timeout 5 $ST_HOOKS/stop $ST_HOOKS/plain | deno "$ST_HOOKS"/lib/a.js';
  expect(paths(file(text))).toEqual(['/stop', '/lib/a.js']);
  expect(paths(`file "notes.md" ${JSON.stringify(text)}`)).toEqual(['']);
  expect(paths(file(`# ${text}`))).toEqual([]);
});
