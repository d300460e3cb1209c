# Leaves a word for the hook after the call.
function _rtk_tell { [ -z "${_rtk_call-}" ] || { echo "$1" >>"$_rtk_work/$_rtk_call.told"; } 2>/dev/null || :; }
# `_rtk_works` starts rtk only if one of its files has gone or changed since the prelude was written.
function _rtk_works {
  [ -x "$_rtk_path" ] || return 1
  @UNCHANGED@ || "$_rtk_path" run -- true </dev/null >/dev/null 2>&1
}
function _rtk {
  if _rtk_works; then "$_rtk_path" "$@"; return; fi
  _rtk_tell broken
  case $1 in run) while [ "$1" != -- ]; do shift; done; shift;; --*) while [ "${1#--}" != "$1" ]; do shift; done;; esac
  command "$@"
}
