# A wrapper that the agent typed gives the bare output to a file or a pipe. A program that the agent starts inherits no
# function, and still reads condensed output. Descriptor 9 remembers where the model reads, but only if that is a file: a
# server that inherited a pipe would hold the call open. Without it, all typed wrappers of such a call give the bare output.
case $_rtk_script in *"rtk "*[\>\|]* | *[\>\(\`]*"rtk "*)
  if [ -z "${_rtk_streams-}" ] && [ -f /dev/fd/1 ]; then exec 9>&1 8>&2; _rtk_streams=1; fi
  typeset -f rtk >/dev/null 2>&1 ||
    function rtk {
      [ /dev/fd/1 -ef /dev/fd/9 ] || set -- --bare "$@"
      case " ${1-} ${2-} " in
        # gdb's report has told of the crash, and the shell's line about it would read as a crash of rtk.
        *" gdb "*) { command rtk "$@" 2>&7 7>&-; } 7>&2 2>/dev/null;;
        *) command rtk "$@";;
      esac
    };;
esac
