# A success is left to the hook after the call, unless another hook may replace the output too.
[ "$1" != 0 ] || [ -n "$_rtk_shared" ] || return 0
# A job that still runs could write between the reading and the rewriting.
[ "${!:-0}" = 0 ] || [ "${#jobstates}$(jobs -pr)" = 0 ] || return 0
HOME=$_rtk_home PATH=$_rtk_search command bash -p @SHIM@ exit "@REPORT@" </dev/null
