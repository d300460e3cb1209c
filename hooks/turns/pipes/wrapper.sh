# A function of the same name, the user's or a safety rule's, is put back for as long as the command runs.
_rtk_before_@NUMBER@=$(typeset -f @NAME@ 2>/dev/null) || :
function _rtk_wrap_@NUMBER@ {
  function @NAME@ {
    unset -f @NAME@
    eval "$_rtk_before_@NUMBER@"
    if [ -p /dev/fd/1 ]; then case "$*" in @CASES@ esac; fi
    \@NAME@ "$@"
    set -- "$?"
    _rtk_wrap_@NUMBER@
    return "$1"
  }
}
if @EXISTS@ >/dev/null 2>&1; then _rtk_wrap_@NUMBER@; fi
