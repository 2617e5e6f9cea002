import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Top to bottom. A layer may import only from those below it.
const layers = [
  ['cli', 'boot'],
  ['index'],
  ['library'],
  ['cluster'],
  ['dashboard', 'mcp'],
  ['fleet'],
  ['doctor', 'service', 'conversation', 'notify', 'ding', 'st2'],
  ['status', 'terminal', 'logs'],
  ['validate', 'reclaim'],
  ['lifecycle'],
  ['supervisor'],
  ['reconcile'],
  ['launch'],
  ['plugins', 'workspace', 'messages'],
  ['deletion', 'observe'],
  ['backends'],
  ['adapters', 'screen'],
  ['catalog'],
  ['process'],
  ['spec'],
  ['base'],
];

const layerRules = layers.flatMap((names, depth) =>
  names.map((name) => {
    const above = layers.slice(0, depth + 1).flat();
    const forbidden = above.filter((other) => other !== name);
    const patterns = forbidden.map((other) => ({
      regex: `^(\\.\\.?/)+${other === 'index' ? 'index\\.js$' : `${other}/`}`,
      message: `src/${name} may not import src/${other}; see docs/design.md.`,
    }));
    if (name === 'spec')
      patterns.push({ regex: '^node:(fs|child_process|net|os)', message: 'src/spec does no I/O.' });
    return {
      files: [name === 'index' ? 'src/index.ts' : `src/${name}/**/*.ts`],
      rules: { 'no-restricted-imports': ['error', { patterns }] },
    };
  }),
);

export default typescript.config(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { 'no-control-regex': 'off' } },
  {
    files: ['src/**/*.{ts,cts}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/no-require-imports': ['error', { allowAsImport: true }],
      'no-restricted-syntax': [
        'error',
        {
          selector: "Identifier[name='existsSync']",
          message: 'existsSync reports a failed look as absence; use ifPresent.',
        },
      ],
    },
  },
  layerRules,
);
