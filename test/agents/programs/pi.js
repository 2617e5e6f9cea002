import fs from 'node:fs';

export const flags = [];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/new';
export const userSettings = ['models.json', 'settings.json', 'extensions', 'mcp.json'].map(
  (name) => `.pi/agent/${name}`,
);
export const optionForWords = '4';
export const projectFiles = { '.pi/settings.json': '{}\n' };

// Pi has no approvals or questions of its own, so its users add them.
const asking = fs.readFileSync(new URL('pi-asking.js', import.meta.url), 'utf8');

export const settings = (url) => ({
  env: { PI_OFFLINE: '1', PI_TELEMETRY: '0' },
  files: {
    '.pi/agent/models.json': JSON.stringify({
      providers: {
        pretend: {
          baseUrl: `${url}/v1`,
          api: 'openai-completions',
          apiKey: 'dummy',
          models: [{ id: 'model' }, { id: 'other', reasoning: true }],
        },
      },
    }),
    '.pi/agent/settings.json': JSON.stringify({
      defaultProvider: 'pretend',
      defaultModel: 'model',
      lastChangelogVersion: '1.11.0',
      compaction: { keepRecentTokens: 10 },
      retry: { baseDelayMs: 20 },
    }),
    '.pi/agent/extensions/asking.js': asking,
  },
});
