# If rtk's Python has gone, the program still runs. The shell's own message would quote this function.
function _rtk_traced {
  local _rtk_options=$1; shift
  if _rtk_works; then "$_rtk_path" gdb $_rtk_options --unasked --report-to "$_rtk_reports" -- "$@" 2>&7 7>&-
  else command "$@" 2>&7 7>&-
  fi
} 7>&2 2>/dev/null
function _rtk_untraced { if _rtk_names_rule "$@" 2>/dev/null; then _rtk run --function --call=$_rtk_call -- "$@"; else command "$@"; fi; }
function _rtk_is_users { typeset -f "$1" >/dev/null && case $(typeset -f "$1") in *_rtk*) false;; *) true;; esac; }
