# Loads rtk's functions into the shell of an agent's call, through BASH_ENV or .zshenv.
[ -z "${RTK_OUTER_BASH_ENV-}" ] || [ -z "${BASH_VERSION-}" ] || . "$RTK_OUTER_BASH_ENV"
_rtk_prelude=${XDG_DATA_HOME:-${HOME-}/.local/share}/rtk/shell/v1/CLIENT.sh
# Scripts that the call starts inherit the variable, and must get no functions. An `exec` keeps the process ID.
if [ "${RTK_SHELL_PID:=$$}" = $$ ] && [ -r "$_rtk_prelude" ]; then
  export RTK_SHELL_PID
  . "$_rtk_prelude"
fi
