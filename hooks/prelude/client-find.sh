# Claude Code has its own `find` function, which runs bfs. It keeps every search that only reads.
if typeset -f find && ! typeset -f _rtk_client_find; then
  case "${_rtk_script- -delete}" in *-delete* | *-exec*)
    _rtk_text=$(typeset -f find)
    case "$_rtk_text" in *ARGV0=bfs*)
      eval "_rtk_client_$_rtk_text"
      function find { if _rtk_names_rule find "$@"; then _rtk @RUNNER@ -- find "$@"; else _rtk_client_find "$@"; fi; };;
    esac;;
  esac
fi
