# Only for a call that names both the launcher and a rule's program, where the shell knows the call's text.
if [ -z "${_rtk_script-}" ] || _rtk_names_rule "$_rtk_script"; then
  for _rtk_name in @NAMES@; do
    case ${_rtk_script:-$_rtk_name} in *$_rtk_name*) typeset -f "$_rtk_name" || eval "function $_rtk_name {
      if _rtk_names_rule $_rtk_name \"\$@\"; then _rtk @RUNNER@ -- $_rtk_name \"\$@\"
      else command $_rtk_name \"\$@\"; fi; }";;
    esac
  done
fi
