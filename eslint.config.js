import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Bottom to top. A folder may import only those before it.
const FOLDERS = [
  'base',
  'spec',
  'platform',
  'catalog',
  'adapters',
  'runtime',
  'supervisor',
  'operations',
  'cluster',
  'frontends',
];

const forbid = (selector, message) => ({ selector, message });

/** Both `import … from` and `import()`. esquery's patterns cannot hold a slash, so it is written as \x2f. */
const importsOf = (pattern) =>
  `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=/${pattern}/]`;

/** Strings and templates, but for the names of imported files. */
const textsWith = (pattern) =>
  `:matches(Literal[value=/${pattern}/]:not(.source), TemplateElement[value.raw=/${pattern}/])`;

const LEFT_TO_PLATFORM = [
  textsWith('\\x2f(proc|sys\\x2ffs|run\\x2fsystemd)\\b|\\b(prlimit|systemctl|systemd-run|loginctl)\\b'),
  "ImportSpecifier[imported.name='readProcessFile']",
  "MemberExpression[object.name='fs'][property.name=/^watch/]",
  "CallExpression[callee.property.name=/^rm(Sync)?$/] Property[key.name='recursive']",
].map((selector) =>
  forbid(selector, 'Only src/platform knows /proc, prlimit, systemd, file watches and tree removal.'),
);

// "pi" is too short to be looked for inside a word.
const AGENT_NAME = '/claude|codex|opencode|gemini|copilot|qwen|anthropic|openai|(^|[^a-z])pi([^a-z]|$)/i';

const LEFT_TO_ADAPTERS = [
  `Literal[raw=${AGENT_NAME}]`,
  `TemplateElement[value.raw=${AGENT_NAME}]`,
  `:matches(Identifier, PrivateIdentifier)[name=${AGENT_NAME}]`,
].map((selector) => forbid(selector, 'Only src/adapters knows a coding agent by name; ask its Adapter.'));

function restrictionsOf(folder) {
  const above = FOLDERS.slice(FOLDERS.indexOf(folder) + 1).map((other) => `${other}\\x2f`);
  return [
    forbid("Identifier[name='existsSync']", 'existsSync reports a failed look as absence; use ifPresent.'),
    forbid(
      importsOf(`^(\\.\\.\\x2f)+(${[...above, 'index\\.js$'].join('|')})`),
      `src/${folder} may not import from a folder above it; see docs/reference/design.md.`,
    ),
    folder === 'spec' && forbid(importsOf('^node:(fs|child_process|net|os)'), 'src/spec does no I/O.'),
    ...(folder === 'platform' ? [] : LEFT_TO_PLATFORM),
    ...(folder === 'adapters' ? [] : LEFT_TO_ADAPTERS),
  ].filter(Boolean);
}

export const folderRules = FOLDERS.map((folder) => ({
  files: [`src/${folder}/**/*.{ts,cts,tsx}`],
  rules: { 'no-restricted-syntax': ['error', ...restrictionsOf(folder)] },
}));

export default typescript.config(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { 'no-control-regex': 'off' } },
  {
    files: ['src/**/*.{ts,cts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/no-require-imports': ['error', { allowAsImport: true }],
    },
  },
  { files: ['src/frontends/web/page/static/*.js'], languageOptions: { globals: globals.serviceworker } },
  // They pass functions to a browser.
  { files: ['test/browser/**', 'test/bench/web.js'], languageOptions: { globals: globals.browser } },
  folderRules,
);
