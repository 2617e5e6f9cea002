export const flags = ['--approval-mode', 'default'];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/clear';
export const userSettings = ['.qwen/extensions'];

export const settings = (url) => ({
  env: { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'model' },
  files: {
    '.qwen/settings.json': JSON.stringify({
      general: { enableAutoUpdate: false },
      // Each of these would call the model by itself after a turn.
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
      ui: { enableFollowupSuggestions: false },
      permissions: { allow: ['Bash(sh *)'] },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: 'openai' } },
    }),
  },
});
