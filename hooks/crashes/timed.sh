# At the limit the watcher stops timeout's process group, so the program gets no extra time. timeout's own timer, set a
# little later, then ends it in the usual way. Until the limit the watcher only waits, in a builtin.
# zsh resumes a child that stops, so there a second timeout with no limit stands in between.
function _rtk_timed {
  local _rtk_limit=$1; shift
  [ -z "${ZSH_VERSION-}" ] || set -- --foreground 0 timeout "$@"
  { ( [ -z "${ZSH_VERSION-}" ] || { zmodload -F zsh/system p:sysparams; BASHPID=${sysparams[pid]}; }
      echo "${BASHPID-}"; unset -f timeout; exec timeout "$@" >&6 2>&7 6>&- 7>&- ) && echo 0 || echo $?
  } | _rtk_await
} 6>&1 7>&2 2>/dev/null
function _rtk_await {
  local _rtk_pid _rtk_ended=
  read -r _rtk_pid
  if ! read -r -t "$_rtk_limit" _rtk_ended; then
    [ -z "${ZSH_VERSION-}" ] || read -r _rtk_pid <"/proc/$_rtk_pid/task/$_rtk_pid/children" || :
    if [ -n "$_rtk_pid" ] && kill -STOP -- "-$_rtk_pid"; then
      "$_rtk_path" gdb --unasked --report-to "$_rtk_reports" --pid "$_rtk_pid" --timeout "$_rtk_limit" </dev/null || :
      kill -CONT "$_rtk_pid" || :
    fi
    read -r _rtk_ended || :
  fi
  return "${_rtk_ended:-1}"
}
