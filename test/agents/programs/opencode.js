export const flags = [];
// It would put quotes round a word that has spaces.
export const oneShot = (prompt) => ['run', ...prompt.split(' ')];
export const asksTrust = false;
export const forgetsInterruptedCalls = true;
export const newConversation = '/new';
export const userSettings = [
  '.config/opencode/opencode.json',
  '.config/opencode/tui.json',
  '.config/opencode/plugins',
];

export const settings = (url) => ({
  env: {
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    // It installs a package for plugins at each start, and would wait for the registry.
    npm_config_offline: 'true',
  },
  files: {
    // With these it takes that package for installed, and does not load npm. That and its spinner cost much time.
    '.config/opencode/node_modules/.keep': '',
    '.config/opencode/package-lock.json': JSON.stringify({
      packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
    }),
    '.local/state/opencode/kv.json': JSON.stringify({ animations_enabled: false }),
    '.config/opencode/opencode.json': JSON.stringify({
      // It adds this to a file that lacks it.
      $schema: 'https://opencode.ai/config.json',
      model: 'pretend/model',
      share: 'disabled',
      snapshot: false,
      permission: { bash: { '*': 'ask', 'sh *': 'allow' } },
      provider: {
        pretend: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
          models: { model: { tool_call: true, limit: { context: 200_000, output: 8000 } } },
        },
      },
    }),
  },
});
