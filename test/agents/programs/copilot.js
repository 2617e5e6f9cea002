export const flags = ['--allow-tool=shell(sh:*)'];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/clear';
export const userSettings = ['.copilot/settings.json', '.copilot/mcp-config.json', '.copilot/hooks'];

export const settings = (url) => ({
  env: {
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_MODEL: 'gpt-4.1',
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_API_KEY: 'dummy',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
  },
  files: {},
});
