// ASK asks to leave the sandbox, and RUN stays in it.
export const flags = [];
export const oneShot = (prompt) => ['exec', prompt];
// In a worktree, /new first asks where to work.
export const newConversation = '/clear';
export const userSettings = ['.codex/hooks.json'];

export const settings = (url) => ({
  env: { OPENAI_API_KEY: 'dummy' },
  files: {
    '.codex/config.toml': `model_provider = "pretend"
check_for_update_on_startup = false
analytics.enabled = false
# Its sandbox puts an empty .git into each folder that it may write, and a kill leaves that there.
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
features = { daemon_updates = false, plugins = false, remote_plugin = false, apps = false }
model_providers.pretend = { name = "pretend", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
`,
  },
});

// Otherwise it asks questions only in plan mode.
export const suiteFlags = ['--enable', 'default_mode_request_user_input'];
export const ownPorts = 1;
