# zsh never says that a program has crashed. This trap sees the status of each command list as the next one begins.
# ZERR would not do: it is off inside the `eval ... && pwd` that Claude Code runs. As a string, the trap
# would overwrite `pipestatus`.
[ -z "${ZSH_VERSION-}" ] || typeset -f TRAPDEBUG >/dev/null || function TRAPDEBUG {
  case $? in 132|134|135|136|139)
    set -- $?
    [ -e "$_rtk_reports" ] ||
      ( umask 077; echo "rtk: a program was killed by SIG$(kill -l "$1")" >>"$_rtk_reports" ) 2>/dev/null;;
  esac
  return 0
}
