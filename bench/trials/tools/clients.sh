# The real clients, which the tests drive offline against a scripted model.
mkdir -p "$tools/clients" "$tools/more-clients"
export PATH=$tools/conda/bin:$PATH
npm install --silent --ignore-scripts --prefix "$tools/clients" @anthropic-ai/claude-code@2.1.358 @google/gemini-cli@0.72.0
# OpenCode's install script starts it, and it would make its folders in HOME.
scratch=$tools/more-clients/xdg
XDG_CONFIG_HOME=$scratch XDG_DATA_HOME=$scratch XDG_STATE_HOME=$scratch XDG_CACHE_HOME=$scratch \
  npm install --silent --prefix "$tools/more-clients" \
  @openai/codex@0.177.3 opencode-ai@1.19.5 @github/copilot@1.0.102 @earendil-works/pi-coding-agent@1.10.0
apt_install socat # Claude Code's sandbox needs it
