# Runs a check with its output through the relay. Without the merging, the streams of `2>&1` could change their order.
function _rtk_tool { if [ -n "$_rtk_merge" ]; then "$@" 2>&1; else "$@"; fi; }
function _rtk_copy {
  _rtk_file=$_rtk_work/$_rtk_call.$1
  shift
  if [ /dev/fd/1 -ef /dev/fd/2 ]; then _rtk_merge=1; else _rtk_merge=; fi
  if _rtk_tool "$@" | { @PYTHON@ -IS @RELAY@ "$_rtk_file" || command cat; } 2>/dev/null
  then _rtk_result=${PIPESTATUS[0]-${pipestatus[1]}}
  else _rtk_result=${PIPESTATUS[0]-${pipestatus[1]}}
  fi
  { echo "$_rtk_result" >>"$_rtk_file.status"; } 2>/dev/null || :
  return "$_rtk_result"
}
