#!/bin/bash -p
# rtk's SessionStart hook for Claude Code: it adds a shell function for each tool to the session's shell.
[[ -n $CLAUDE_ENV_FILE ]] && command -v rtk >/dev/null && rtk hook claude --functions >>"$CLAUDE_ENV_FILE" 2>/dev/null
exit 0
