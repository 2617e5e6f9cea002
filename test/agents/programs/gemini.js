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
    // It also checks each command inside `sh -c`, without the call's description.
    '.gemini/policies/tests.toml': `[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
priority = 100

[[rule]]
toolName = "run_shell_command"
argsPattern = '"command":"([^s]|s[^h]|sh[^ ]).*"description"'
decision = "ask_user"
priority = 101
`,
  },
});
