// Pi asks for no approval by itself, so ASK runs as RUN does.
export const flags = [];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/new';
export const userSettings = ['.pi/agent/models.json', '.pi/agent/extensions', '.pi/agent/mcp.json'];

export const settings = (url) => ({
  env: { PI_OFFLINE: '1', PI_TELEMETRY: '0' },
  files: {
    '.pi/agent/models.json': JSON.stringify({
      providers: {
        pretend: {
          baseUrl: `${url}/v1`,
          api: 'openai-completions',
          apiKey: 'dummy',
          models: [{ id: 'model' }],
        },
      },
    }),
    '.pi/agent/settings.json': JSON.stringify({ defaultProvider: 'pretend', defaultModel: 'model' }),
  },
});
