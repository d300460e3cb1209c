# No shell tells of a crash before a pipe. The message of this function's shell is kept out of the pipe.
function _rtk_piped {
  local _rtk_ended=0
  command "$@" 2>&7 7>&- || _rtk_ended=$?
  case $_rtk_ended in 132|134|135|136|137|139)
    ( umask 077; echo "rtk: $1 was killed by SIG$(kill -l "$_rtk_ended")" >>"$_rtk_reports" );;
  esac
  return "$_rtk_ended"
} 7>&2 2>/dev/null
