# Loads rtk's prelude into the shell of an agent's call, through BASH_ENV or .zshenv.
[ -z "${RTK_OUTER_BASH_ENV-}" ] || [ -z "${BASH_VERSION-}" ] || . "$RTK_OUTER_BASH_ENV"
_rtk_prelude=${XDG_DATA_HOME:-${HOME-}/.local/share}/rtk/shell/v1/CLIENT.sh
# Shells that the call starts inherit the variable, and must get no functions. An `exec` keeps the process ID.
# Where the call's own shell read no file of rtk's, the parent's name tells.
_rtk_parent=
{ read -r _rtk_parent <"/proc/$PPID/comm"; } 2>/dev/null || :
export RTK_SHELL_PID="${RTK_SHELL_PID:-$$}"
case $RTK_SHELL_PID:$_rtk_parent:${BASH_EXECUTION_STRING+c}${ZSH_EXECUTION_STRING+c} in
  *:sh:* | *:dash:* | *:zsh:* | *:fish:*) ;;
  "$$":*:c) [ ! -r "$_rtk_prelude" ] || . "$_rtk_prelude";;
esac
