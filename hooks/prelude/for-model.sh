# Where the model reads a file, descriptor 9 remembers it. A pipe must not be held open like that, or a server that the
# call starts would keep the client waiting; there any redirect shows in the kind of stream, or in a subshell.
# An alias stays in charge, and calls the function if it names the tool: `alias rm='rm -i'` keeps its safety rule.
if [ -f /dev/fd/1 ]; then
  exec 9>&1
  function _rtk_unmoved {
    [ /dev/fd/1 -ef /dev/fd/9 ] && { [ /dev/fd/2 -ef /dev/fd/9 ] || [ /dev/fd/2 -ef /dev/null ]; }
  }
else
  function _rtk_unmoved {
    case ${_rtk_script-} in *'>('* | *mkfifo*) return 1;; esac
    [ ! -f /dev/fd/1 ] && [ ! -f /dev/fd/2 ] && [ ! /dev/fd/1 -ef /dev/null ] &&
      { [ "${BASH_SUBSHELL-$ZSH_SUBSHELL}" = 0 ] || [ /dev/fd/1 -ef "/proc/$$/fd/1" ]; }
  }
fi
function _rtk_unaliased {
  alias "$1" >/dev/null 2>&1 || return 0
  case "$(alias "$1")" in *"='$1 --color=auto'" | *"='$1 --color=tty'" | *"='$1 -G'") true;; *) false;; esac
}
function _rtk_for_model { [ ! -p /dev/fd/0 ] && _rtk_unmoved; }
