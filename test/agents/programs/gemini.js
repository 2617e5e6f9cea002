export const flags = [];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/clear';
export const userSettings = ['.gemini/settings.json', '.gemini/extensions', '.gemini/policies'];

export const settings = (url) => ({
  env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url },
  files: {
    '.gemini/settings.json': JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      // Left to itself, it asks a model before each prompt which model to use.
      model: { name: 'gemini-2.5-flash' },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: 'gemini-api-key' } },
    }),
    '.gemini/policies/tests.toml': `[[rule]]
toolName = "run_shell_command"
commandPrefix = "sh"
decision = "allow"
priority = 100
`,
  },
});
