import { expect, test } from 'vitest';
import { expand, expandPath, unsetRequired } from '../../src/spec/expand.js';
import { pluginVariable } from '../../src/spec/names.js';

const environment = new Map(
  Object.entries({
    A: 'a',
    EMPTY: '',
    AGAIN: '$A $$ $&',
    HOME: '/home/me',
    TILDE: '~/t',
    TENURE_PLUGIN_SET: '/p',
  }),
);

test.each([
  ['$A/${A}b$EMPTY', 'a/ab'],
  ['$$A $$$A', '$A $a'],
  ['$AGAIN', '$A $$ $&'],
  ['$Ab ${B} $schema $constructor', '$Ab ${B} $schema $constructor'],
  ['$ $1 ${A ${} ${A:-x} $', '$ $1 ${A ${} ${A:-x} $'],
])('%s expands to %s', (text, expanded) => expect(expand(text, environment)).toBe(expanded));

test.each([
  ['~', '/home/me'],
  ['~/code/$A', '/home/me/code/a'],
  ['$TILDE', '/home/me/t'],
  ['~other', '/seat/~other'],
  ['../up', '/up'],
  ['/etc/', '/etc'],
])('the path %s is %s', (text, path) => expect(expandPath(text, environment, '/seat')).toBe(path));

test('without HOME, ~ stays as written', () => {
  expect(expandPath('~/code', new Map(), '/seat')).toBe('/seat/~/code');
});

test('only hook and plugin variables are required, each named once', () => {
  const text =
    '$ST_HOOKS ${ST_HOOKS} $TENURE_PLUGIN_GONE $TENURE_PLUGIN_SET $$TENURE_PLUGIN_X $ST_HOOKS_2 $B';
  expect(unsetRequired(text, environment)).toEqual(['ST_HOOKS', 'TENURE_PLUGIN_GONE']);
  expect(unsetRequired('$ST_HOOKS', new Map([['ST_HOOKS', '']]))).toEqual(['ST_HOOKS']);
});

test("a plugin's variable can be expanded, whatever its name", () => {
  expect(['guards', 'my-hooks.v2', 'ß😀'].map(pluginVariable)).toEqual([
    'TENURE_PLUGIN_GUARDS',
    'TENURE_PLUGIN_MY_HOOKS_V2',
    'TENURE_PLUGIN___',
  ]);
});
