#!/bin/bash -p
# rtk's hook. It asks the resident process, with builtins only (bash 3.2 will do), or else `rtk hook`.
client=claude style=rewrite
set +aefux # -p keeps the user's BASH_ENV and SHELLOPTS away, but the script may be given to another bash
[[ $0 != *-gemini.sh ]] || client=gemini
style=${1:-$style} payload=${2-} # `default` leaves the command's text alone; `exit` is the shell's trap, with its report
if ((BASH_VERSINFO[0] > 4)); then all=(-N 2000000000) brief=(-t 0.5 -N 32); else all=(-d '') brief=(-t 1 -n 32); fi
LC_CTYPE=C data=${XDG_DATA_HOME:-$HOME/.local/share}/rtk
receive() { # Only the wait for the first byte has a time limit: with one, bash makes a system call for each byte.
  local first= rest=
  IFS= read -r -t "$1" -d '' -n 1 first && IFS= read -r "${all[@]}" rest
  received=$first$rest
}
take() { [[ $payload || $taken ]] || { receive 5; payload=$received; }; taken=1; }

ask() { # Each side proves a secret from the private file before the request is sent.
  read -r port secret answer pid <"$data/resident/address-v1" || return
  trap '' PIPE
  {
    printf %s "$secret" >&3
    take # while the resident wakes
    [[ $payload ]] && ((${#payload} < 1000000)) || return
    for name in ${!RTK_*}; do own+=("$name=${!name}"); done
    read -r "${brief[@]}" proof <&3
    [[ $proof == "$answer" ]] || { stale=--replace=$pid; return 1; }
    printf '%s\0' "$client" "$style" "$PPID" "$PWD" "HOME=$HOME" "PATH=$PATH" "CDPATH=$CDPATH" "SHELL=$SHELL" \
      "XDG_CONFIG_HOME=$XDG_CONFIG_HOME" "XDG_DATA_HOME=$XDG_DATA_HOME" "CARGO_HOME=$CARGO_HOME" \
      "VIRTUAL_ENV=$VIRTUAL_ENV" "GO111MODULE=$GO111MODULE" "COMPOSE_FILE=$COMPOSE_FILE" "MAKEFILES=$MAKEFILES" \
      "GOWORK=$GOWORK" "COMPOSE_PROJECT_NAME=$COMPOSE_PROJECT_NAME" "UV_WORKING_DIR=$UV_WORKING_DIR" \
      "UV_PROJECT=$UV_PROJECT" "GIT_EDITOR=$GIT_EDITOR" "GIT_SEQUENCE_EDITOR=$GIT_SEQUENCE_EDITOR" \
      "TMPDIR=$TMPDIR" "CLAUDE_CODE_TMPDIR=$CLAUDE_CODE_TMPDIR" "CONDA_PREFIX=$CONDA_PREFIX" \
      "CLAUDE_CONFIG_DIR=$CLAUDE_CONFIG_DIR" "CLAUDE_PROJECT_DIR=$CLAUDE_PROJECT_DIR" "CLAUDE_ENV_FILE=$CLAUDE_ENV_FILE" \
      "CLAUDE_CODE_SHELL=$CLAUDE_CODE_SHELL" "GEMINI_CLI_HOME=$GEMINI_CLI_HOME" \
      "GEMINI_CLI_SYSTEM_SETTINGS_PATH=$GEMINI_CLI_SYSTEM_SETTINGS_PATH" "BASH_MAX_OUTPUT_LENGTH=$BASH_MAX_OUTPUT_LENGTH" \
      "${own[@]}" '' "$payload" '' >&3
    receive 8 <&3
    reply=$received
    [[ $reply ]] || stale=--replace=$pid # bash 3.2 gives no other sign of a time-out
    [[ $reply == +*$'\n' ]]
  } 3<>"/dev/tcp/127.0.0.1/$port"
} 2>/dev/null

tell_user() { # Once, until rtk works again and removes the mark.
  local key=systemMessage
  case $client in opencode | pi) key=warning;; copilot) key=additionalContext;; esac
  [[ $style != exit && ! -e $data/broken-v1 ]] && : >"$data/broken-v1" &&
    printf '{"%s": "rtk: rtk cannot start, so nothing is saved or condensed; install it again"}\n' "$key"
} 2>/dev/null
own=() stale=--start-resident reply= proof= taken=
if [[ $RTK_RESIDENT != 0 ]] && ask; then
  ((${#reply} > 2)) && printf %s "${reply:1}"
else
  take
  [[ $style != exit ]] || stale= # a resident must not start inside the sandbox
  [[ ! $payload ]] || printf %s "$payload" | rtk hook "$client" "--$style" "$stale" 2>/dev/null || tell_user
fi
exit 0
