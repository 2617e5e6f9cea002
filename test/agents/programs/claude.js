const KEY = 'sk-ant-dummy-00000000000000000000';

export const flags = ['--permission-mode', 'manual'];
export const oneShot = (prompt) => ['-p', prompt];
export const newConversation = '/clear';
export const userSettings = ['.claude/settings.json'];

export const settings = (url, scratchFolder) => ({
  env: {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_TMPDIR: scratchFolder,
    DISABLE_AUTOUPDATER: '1',
  },
  files: {
    '.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
    }),
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash(sh *)'] } }),
  },
});
